#include "lib/irtext/log.h"

#include "lib/irtext/ir_text.h"
#include "lib/irtext/log_clean.h"
#include "lib/support/error.h"

/// The op's own first line, after any aliases.
static Span first_op(Span text) {
  Span line;
  for (Span rest = text; span_next_line(&rest, &line); text = rest)
    if (line.length && !ir_text_is_alias(line))
      break;
  return text;
}

/// What follows the op that starts `text`. Only a brace in the first column can close it.
static Span after_op(Span text) {
  Span rest = text, line = {"", 0};
  span_next_line(&rest, &line);
  while (ir_text_opens_region(line)) {
    const char *closer = span_find(span_between(rest.data - 1, span_end(text)), "\n}");
    if (!closer)
      break;
    rest = span_between(closer + 1, span_end(text));
    span_next_line(&rest, &line);
  }
  return rest;
}

/// The aliases of locations, which MLIR prints after the op, at the start of `text`.
static Span location_aliases(Span text) {
  const char *end = text.data;
  for (Span rest = text, line;
       span_next_line(&rest, &line) && span_starts_with(line, "#") && ir_text_is_alias(line);)
    end = rest.data;
  return span_between(text.data, end);
}

/// The end of the `{-# ... #-}` that `text` starts with, after any blank lines; or null.
static const char *resources_end(Span text) {
  Span trimmed = span_trim(text);
  const char *closer = span_starts_with(trimmed, "{-#") ? span_find(trimmed, "\n#-}") : NULL;
  return closer ? span_end(span_lines(span_between(closer + 1, span_end(text)), 1, 1)) : NULL;
}

/// A dump is an op with its aliases and resources. Diagnostics and other output may follow it.
static Span trim_to_ir(Span text) {
  const char *end = span_end(location_aliases(after_op(first_op(text))));
  return span_between(text.data, resources_end(span_between(end, span_end(text))) ?: end);
}

/// Reads "After CSE (cse) //----- //", "After Foo Failed (foo) ('func.func' operation: @f)", or
/// "After Foo: foo{options}".
static LogDump read_heading(Span heading) {
  const char *name = (const char *)memchr(heading.data, ' ', heading.length) ?: heading.data;
  const char *close = span_find(heading, " //-") ?: span_find(heading, " ***");
  Span words = span_trim(span_between(name, close && close > name ? close : span_end(heading)));
  const char *scope = span_find(words, " ('");
  words = span_between(words.data, scope ?: span_end(words));
  LogDump dump = {.pass = words, .failed = span_find(words, " Failed")};
  const char *open = memrchr(words.data, '(', words.length), *colon = span_find(words, ": ");
  if (colon)
    dump.pass =
        span_between(colon + 2, memchr(colon, '{', span_end(words) - colon) ?: span_end(words));
  else if (open && span_end(words)[-1] == ')')
    dump.pass = open + 2 < span_end(words) ? span_between(open + 1, span_end(words) - 1)
                                           : span_trim(span_between(words.data, open));
  return dump;
}

static void classify(LogDump *dump, const GArray *dumps) {
  Span op = first_op(dump->text), line = {"", 0};
  span_next_line(&op, &line);
  dump->symbol = ir_text_defined_symbol(line);
  dump->is_top = ir_text_is_module(line);
  // A module inside the top one is told by its name.
  for (guint i = 0; dump->is_top && i < dumps->len; i++)
    if (g_array_index(dumps, LogDump, i).is_top) {
      const LogDump *top = &g_array_index(dumps, LogDump, i);
      dump->is_top = span_equal(top->symbol, dump->symbol) || !dump->symbol.length;
      break;
    }
}

static bool defines_twice(Span module, Span symbol) {
  Span first = ir_text_find_symbol(module, symbol);
  Span second = first.length
                    ? ir_text_find_symbol(span_between(span_end(first), span_end(module)), symbol)
                    : first;
  return second.length && ir_text_indent(second) == ir_text_indent(first);
}

/// A dump does not say which inner module its op is in. Those before the first whole module are
/// judged by that one.
static void mark_ambiguous(GArray *dumps) {
  Span nesting = {"", 0}; // The last whole module, if it has inner ones.
  guint marked = 0;
  for (guint i = 0; i < dumps->len; i++) {
    const LogDump *dump = &g_array_index(dumps, LogDump, i);
    if (dump->is_top) {
      Span body = span_lines(first_op(dump->text), 1, 1);
      body = span_between(span_end(body), span_end(dump->text));
      nesting = span_find(body, "module") ? body : (Span){"", 0};
    }
    for (; (marked || dump->is_top) && marked <= i; marked++) {
      LogDump *part = &g_array_index(dumps, LogDump, marked);
      part->is_ambiguous = !part->is_top && defines_twice(nesting, part->symbol);
    }
  }
}

/// Gives a dump after a pass the one before it, which is kept in `waiting` until then.
static void pair_with_before(GHashTable *waiting, LogDump *dump, bool is_before) {
  char *key = g_strdup_printf("%.*s@%.*s", SPAN_ARGS(dump->pass), SPAN_ARGS(dump->symbol));
  const Span *before = g_hash_table_lookup(waiting, key);
  dump->before = before && !is_before ? *before : (Span){"", 0};
  g_hash_table_insert(waiting, key, is_before ? g_memdup2(&dump->text, sizeof(Span)) : NULL);
}

/// The whole lines of `rest` before the one that holds the heading `next`; all if that is null.
static Span lines_before(Span rest, const char *next) {
  if (!next)
    return rest;
  const char *newline = memrchr(rest.data, '\n', next - rest.data);
  return span_between(rest.data, newline ? newline + 1 : rest.data);
}

static bool is_empty(const Log *log) {
  return !log_step_count(log) && !log_dump(log, 0)->text.length;
}

static void read_dumps(Log *log) {
  Span text = span_of_bytes(log->text);
  g_autoptr(GHashTable) waiting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  bool has_after = span_find(text, LOG_HEADING "After ");
  Span previous_pass = {"", 0};
  for (const char *at = log_next_heading(text), *next = NULL; at; at = next) {
    Span rest = span_between(at + strlen(LOG_HEADING), span_end(text)), heading;
    span_next_line(&rest, &heading);
    next = log_next_heading(rest);
    LogDump dump = read_heading(heading);
    dump.text = trim_to_ir(lines_before(rest, next));
    classify(&dump, log->dumps);
    bool is_before = span_starts_with(heading, "Before ");
    pair_with_before(waiting, &dump, is_before);

    // A dump before a pass shows the result of the previous one.
    Span own_pass = dump.pass;
    if (is_before)
      dump.pass = previous_pass;
    previous_pass = own_pass;

    if (is_before && is_empty(log))
      g_array_index(log->dumps, LogDump, 0) = dump;
    else if (!is_before || !has_after)
      g_array_append_val(log->dumps, dump);
  }
}

Log *log_new(GBytes *file, const char *name, GError **error) {
  GBytes *clean = log_clean(file, name, error);
  if (!clean)
    return NULL;
  g_autoptr(Log) log = g_new(Log, 1);
  *log = (Log){clean, g_array_new(false, true, sizeof(LogDump))};
  g_array_append_val(log->dumps, ((LogDump){.text = {"", 0}, .symbol = {"", 0}}));
  read_dumps(log);
  if (is_empty(log)) {
    fail(error, FAILURE_PARSE,
         "%s holds no \"IR Dump After\" heading; such a log is the standard error of "
         "--mlir-print-ir-after-all",
         name);
    return NULL;
  }
  mark_ambiguous(log->dumps);
  return g_steal_pointer(&log);
}

void log_free(Log *log) {
  g_bytes_unref(log->text);
  g_array_unref(log->dumps);
  g_free(log);
}

const LogDump *log_dump(const Log *log, int step) {
  return &g_array_index(log->dumps, LogDump, step);
}

/// Those of locations stand after the op.
static void append_aliases(GString *out, Span module) {
  Span op = first_op(module);
  text_append(span_between(module.data, op.data), out);
  const char *after = span_find(op, "\n#");
  if (!after)
    return;
  Span aliases = location_aliases(span_between(after + 1, span_end(op)));
  for (Span line; span_next_line(&aliases, &line);)
    g_string_append_printf(out, "%.*s\n", SPAN_ARGS(line));
}

static int by_position(gconstpointer a, gconstpointer b) {
  const Span *left = a, *right = b;
  return (left->data > right->data) - (left->data < right->data);
}

/// A module with the newest of the dumps from `first` to `last` in place of their ops.
static GBytes *splice(const Log *log, Span module, int first, int last) {
  g_autoptr(GArray) swaps = g_array_new(false, false, 2 * sizeof(Span));
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (int i = last; i >= first; i--) {
    const LogDump *part = log_dump(log, i);
    if (part->is_ambiguous)
      return NULL;
    if (!g_hash_table_add(seen, span_copy(part->symbol)))
      continue;
    Span swap[2] = {ir_text_find_symbol(module, part->symbol), part->text};
    if (swap[0].length)
      g_array_append_vals(swaps, swap, 1);
  }
  g_array_sort(swaps, by_position);
  GString *out = g_string_sized_new(module.length);
  const char *done = module.data;
  for (guint i = 0; i < swaps->len; i++) {
    const Span *swap = (const Span *)swaps->data + (size_t)2 * i;
    if (swap[0].data < done)
      continue;
    text_append(span_between(done, swap[0].data), out);
    for (Span rest = swap[1], line; span_next_line(&rest, &line);)
      g_string_append_printf(out, "%*s%.*s\n", (int)ir_text_indent(swap[0]), "", SPAN_ARGS(line));
    done = span_end(swap[0]);
  }
  text_append(span_between(done, span_end(module)), out);
  return g_string_free_to_bytes(out);
}

GBytes *log_state(const Log *log, int earlier, int step, bool *is_partial) {
  const LogDump *wanted = log_dump(log, step);
  if (earlier == step - 1 && wanted->before.length)
    return g_bytes_new(wanted->before.data, wanted->before.length);
  // The inliner canonicalizes functions as it goes, and those dumps come before its own.
  if (earlier == step - 1 && span_is(wanted->pass, "inline"))
    while (!log_dump(log, earlier)->is_top && span_is(log_dump(log, earlier)->pass, "canonicalize"))
      earlier--;
  for (int i = earlier; i >= 0 && !wanted->is_ambiguous; i--) {
    const LogDump *dump = log_dump(log, i);
    if (wanted->is_top && dump->is_top)
      return splice(log, dump->text, i + 1, earlier);
    if (!wanted->is_top && !dump->is_top && dump->text.length &&
        span_equal(dump->symbol, wanted->symbol))
      return g_bytes_new(dump->text.data, dump->text.length);
    Span op = wanted->is_top ? (Span){"", 0} : ir_text_find_symbol(dump->text, wanted->symbol);
    if (op.length && (dump->is_top || ir_text_indent(op))) {
      GString *out = g_string_new(NULL);
      append_aliases(out, dump->text);
      ir_text_write_outdented(op, text_append, out);
      return g_string_free_to_bytes(out);
    }
  }
  if (!wanted->is_top || earlier < 1)
    return NULL;
  *is_partial = true;
  return splice(log, wanted->text, 0, earlier);
}
