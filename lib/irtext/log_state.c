#include "lib/irtext/log_state.h"

#include "lib/irtext/diff.h"
#include "lib/irtext/ir_text.h"
#include "lib/irtext/ir_token.h"
#include "lib/irtext/outline.h"
#include "lib/support/error.h"

struct LogState {
  const Log *log;
  int step;     ///< The last one that is in `text`, or -1.
  GBytes *text; ///< Unless `is_whole`, only the parts seen so far, indented as in a module.
  bool is_whole;
  Outline *outline;    ///< Of `text`, once it is needed.
  GHashTable *lost;    ///< The keys of ops with a dump that could not be put in.
  bool mixes_distinct; ///< Each dump numbers its distinct attributes anew, and `text` has several.
};

static void set_text(LogState *state, GBytes *text) {
  g_clear_pointer(&state->outline, outline_free);
  g_clear_pointer(&state->text, g_bytes_unref);
  state->text = text;
}

static void start_from(LogState *state, Span module, int step) {
  set_text(state, g_bytes_new_static(module.data, module.length));
  state->step = step;
  state->is_whole = module.length;
  state->mixes_distinct = false;
  g_hash_table_remove_all(state->lost);
}

LogState *log_state_new(const Log *log) {
  LogState *state = g_new(LogState, 1);
  *state = (LogState){log, G_MAXINT,
                      .lost = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  return state;
}

void log_state_free(LogState *state) {
  set_text(state, NULL);
  g_hash_table_unref(state->lost);
  g_free(state);
}

static Outline *outline_of(LogState *state) {
  return state->outline = state->outline ?: outline_new(span_of_bytes(state->text));
}

/// Appends `op` with its name spelt as in `model`. What is around an op decides whether MLIR prints
/// its dialect: `module` in one place is `builtin.module` in another.
static void append_named_like(GString *out, Span op, Span model) {
  IrToken own = ir_first_token(op), other = ir_first_token(span_trim(model));
  if (own.kind == IR_WORD && other.kind == IR_WORD) {
    text_append(other.text, out);
    op = span_between(span_end(own.text), span_end(op));
  }
  text_append(op, out);
}

/// An op of the state, in the form of a dump of it.
static GBytes *as_dumped(LogState *state, Span op, const LogDump *dump) {
  g_autoptr(GBytes) cut = outline_cut(outline_of(state), op);
  GString *out = g_string_new(NULL);
  append_named_like(out, span_of_bytes(cut), dump->text);
  return g_string_free_to_bytes(out);
}

static bool is_same_op(LogState *state, Span op, const LogDump *dump) {
  g_autoptr(GBytes) cut = as_dumped(state, op, dump);
  return diff_is_same(span_of_bytes(cut), dump->text);
}

/// The op that a dump shows a version of; empty if that cannot be told. Among namesakes it is the
/// one that holds the same symbol, or else one that is not `taken` and has not changed.
static Span find_op(LogState *state, const LogDump *dump, GHashTable *taken) {
  g_autofree char *key = outline_key_of(dump->text);
  const GArray *ops = outline_find(outline_of(state), key);
  if (!ops || ops->len == 1)
    return ops ? g_array_index(ops, Span, 0) : (Span){"", 0};
  g_autoptr(Outline) inside = outline_new(dump->text);
  EACH (const char, held, inside->keys) {
    const GArray *found = outline_find(state->outline, held);
    if (!found || found->len != 1 || g_str_has_suffix(held, "@"))
      continue;
    const char *at = g_array_index(found, Span, 0).data;
    for (guint i = ops->len; i-- > 0;) {
      Span op = g_array_index(ops, Span, i);
      if (op.data < at && at < span_end(op))
        return op;
    }
  }
  for (guint i = 0; i < ops->len; i++) {
    Span op = g_array_index(ops, Span, i);
    if (!g_hash_table_contains(taken, op.data) && is_same_op(state, op, dump)) {
      g_hash_table_add(taken, (gpointer)op.data);
      return op;
    }
  }
  return (Span){"", 0};
}

/// Those of a dump's op and of the symbols in it.
static GPtrArray *keys_of(const LogDump *dump) {
  GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
  g_ptr_array_add(keys, outline_key_of(dump->text));
  g_autoptr(Outline) inside = outline_new(dump->text);
  EACH (const char, key, inside->keys)
    if (!g_str_has_suffix(key, "@"))
      g_ptr_array_add(keys, g_strdup(key));
  return keys;
}

static void note_lost(LogState *state, const LogDump *dump) {
  g_autoptr(GPtrArray) keys = keys_of(dump);
  EACH (const char, key, keys)
    g_hash_table_add(state->lost, g_strdup(key));
}

static bool is_lost(const LogState *state, const LogDump *dump) {
  if (!g_hash_table_size(state->lost))
    return false;
  g_autoptr(GPtrArray) keys = keys_of(dump);
  EACH (const char, key, keys)
    if (g_hash_table_contains(state->lost, key))
      return true;
  return false;
}

typedef struct {
  Span old;
  Span new;
} Swap;

static int by_position(gconstpointer a, gconstpointer b) {
  const char *left = ((const Swap *)a)->old.data, *right = ((const Swap *)b)->old.data;
  return (left > right) - (left < right);
}

static void append_indented(GString *out, Span text, size_t indent) {
  for (Span line; span_next_line(&text, &line);)
    g_string_append_printf(out, "%*s%.*s\n", (int)indent, "", SPAN_ARGS(line));
}

static void make_swaps(LogState *state, GArray *swaps) {
  Span text = span_of_bytes(state->text);
  g_array_sort(swaps, by_position);
  GString *out = g_string_sized_new(text.length);
  const char *done = text.data;
  for (guint i = 0; i < swaps->len; i++) {
    Swap swap = g_array_index(swaps, Swap, i);
    if (swap.old.data < done)
      continue;
    text_append(span_between(done, swap.old.data), out);
    g_autoptr(GString) op = g_string_new(NULL);
    append_named_like(op, swap.new, swap.old);
    append_indented(out, span_of_string(op), swap.old.length ? ir_text_indent(swap.old) : 2);
    done = span_end(swap.old);
  }
  text_append(span_between(done, span_end(text)), out);
  set_text(state, g_string_free_to_bytes(out));
}

static void put_in(LogState *state, const LogStep *step) {
  g_autoptr(GArray) swaps = g_array_new(false, false, sizeof(Swap));
  g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
  Span end = {span_end(span_of_bytes(state->text)), 0};
  EACH (const LogDump, dump, step->dumps) {
    g_autofree char *key = outline_key_of(dump->text);
    Span op = find_op(state, dump, taken);
    if (!op.length && (state->is_whole || outline_find(state->outline, key))) {
      note_lost(state, dump);
    } else if (!op.length || !is_same_op(state, op, dump)) {
      g_array_append_val(swaps, ((Swap){op.length ? op : end, dump->text}));
      state->mixes_distinct |= span_find(dump->text, "distinct[") != NULL;
    }
  }
  if (swaps->len)
    make_swaps(state, swaps);
}

/// The module that a step starts afresh from, or empty. The first dump may come with one.
static Span module_in(const Log *log, int step) {
  const LogDump *top = log_top(log, step);
  const GPtrArray *dumps = log_step(log, step)->dumps;
  const LogDump *first = dumps->len ? dumps->pdata[0] : NULL;
  if (top)
    return top->text;
  return first && first->position == g_array_index(log->dumps, LogDump, 0).position ? first->around
                                                                                    : (Span){"", 0};
}

static void advance(LogState *state, int step) {
  while (state->step < step)
    put_in(state, log_step(state->log, ++state->step));
}

static void go_to(LogState *state, int step) {
  int base = step;
  while (base > 0 && !module_in(state->log, base).length)
    base--;
  if (state->step < base || state->step > step)
    start_from(state, module_in(state->log, base), log_top(state->log, base) ? base : base - 1);
  advance(state, step);
}

static GBytes *copy_text(const LogState *state) {
  return span_to_bytes(span_of_bytes(state->text));
}

GBytes *log_state_module(LogState *state, int step, GError **error) {
  go_to(state, step);
  const char *reason =
      !state->is_whole                 ? "no pass up to there dumped all of it"
      : g_hash_table_size(state->lost) ? "a dump does not say which of several like ops it shows"
      : state->mixes_distinct ? "dumps of its parts each number their distinct attributes anew"
                              : NULL;
  if (!reason)
    return copy_text(state);
  fail(error, FAILURE_UNSUPPORTED, "the log does not show the whole module at step %d: %s", step,
       reason);
  return NULL;
}

static GBytes *earlier_module(LogState *state, int earlier, const LogDump *top, bool *is_partial) {
  go_to(state, earlier);
  if (state->is_whole)
    return g_hash_table_size(state->lost) ? NULL : copy_text(state);
  if (!span_of_bytes(state->text).length)
    return NULL;
  *is_partial = true;
  g_autoptr(LogState) mixed = log_state_new(state->log);
  start_from(mixed, top->text, -1);
  advance(mixed, earlier);
  return copy_text(mixed);
}

GBytes *log_state_earlier(LogState *state, int earlier, int step, bool *is_partial) {
  const LogDump *top = log_top(state->log, step);
  bool is_adjacent = earlier == step - 1;
  if (top)
    return is_adjacent && top->before.length ? span_to_bytes(top->before)
                                             : earlier_module(state, earlier, top, is_partial);
  go_to(state, earlier);
  g_autoptr(GString) out = g_string_new(NULL);
  g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
  bool shows_any = false;
  EACH (const LogDump, dump, log_step(state->log, step)->dumps) {
    Span text = is_adjacent ? dump->before : (Span){"", 0};
    Span op = text.length || is_lost(state, dump) ? (Span){"", 0} : find_op(state, dump, taken);
    g_autoptr(GBytes) cut = op.length ? as_dumped(state, op, dump) : NULL;
    text = cut ? span_of_bytes(cut) : text;
    text_append(text.length ? text : dump->text, out);
    shows_any |= text.length > 0;
    *is_partial |= !text.length;
  }
  return shows_any ? g_string_free_to_bytes(g_steal_pointer(&out)) : NULL;
}
