#include "lib/irtext/log.h"

#include "lib/irtext/ir_text.h"
#include "lib/irtext/log_clean.h"
#include "lib/support/error.h"

/// The op's own first line, after any aliases.
static Span first_op(Span text) {
  Span line;
  for (Span rest = text; span_next_line(&rest, &line); text = rest)
    if (line.length && !strchr("#!", line.data[0]))
      break;
  return text;
}

/// A dump ends with its op, then any aliases and resources; diagnostics and other output may
/// follow.
static Span trim_to_ir(Span text) {
  Span op = first_op(text), line;
  const char *closer = NULL;
  Span rest = op;
  if (!span_next_line(&rest, &line))
    return text;
  bool has_body = line.length && span_end(line)[-1] == '{';
  for (const char *at = rest.data - 1;
       has_body && (closer = memmem(at, span_end(text) - at, "\n}", 2));) {
    rest = span_between(closer + 1, span_end(text));
    span_next_line(&rest, &line);
    has_body = line.data[line.length - 1] == '{';
    at = rest.data - 1;
  }
  const char *end = rest.data;
  while (span_next_line(&rest, &line) && span_starts_with(line, "#"))
    end = rest.data;
  // What follows a blank line, but for resources, is another print.
  rest = span_trim(span_between(end, span_end(text)));
  closer = span_starts_with(rest, "{-#") ? span_find(rest, "\n#-}") : NULL;
  if (closer)
    end = span_end(span_lines(span_between(closer + 1, span_end(text)), 1, 1));
  return span_between(text.data, end);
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
  dump->is_top = span_starts_with(line, "module") || span_starts_with(line, "\"builtin.module\"");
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

Log *log_new(GBytes *file, const char *name, GError **error) {
  GBytes *clean = log_clean(file, name, error);
  if (!clean)
    return NULL;
  g_autoptr(Log) log = g_new(Log, 1);
  *log = (Log){clean, g_array_new(false, true, sizeof(LogDump))};
  Span text = span_of_bytes(clean);
  g_array_append_val(log->dumps, ((LogDump){.text = {"", 0}, .symbol = {"", 0}}));
  g_autoptr(GHashTable) waiting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  bool has_after = span_find(text, LOG_HEADING "After ");
  Span pending = {"", 0}; // In a log of dumps before each pass, a dump shows the last one's result.
  for (const char *at = log_next_heading(text), *next = NULL; at; at = next) {
    Span rest = span_between(at + strlen(LOG_HEADING), span_end(text)), heading;
    span_next_line(&rest, &heading);
    next = log_next_heading(rest);
    const char *newline = next ? memrchr(rest.data, '\n', next - rest.data) : NULL;
    LogDump dump = read_heading(heading);
    dump.text = trim_to_ir(span_between(rest.data, !next     ? span_end(text)
                                                   : newline ? newline + 1
                                                             : rest.data));
    classify(&dump, log->dumps);
    bool before = span_starts_with(heading, "Before ");
    pair_with_before(waiting, &dump, before);
    Span own_pass = dump.pass;
    dump.pass = before ? pending : own_pass;
    pending = own_pass;
    if (before && !log_step_count(log) && !log_dump(log, 0)->text.length)
      g_array_index(log->dumps, LogDump, 0) = dump;
    else if (!before || !has_after)
      g_array_append_val(log->dumps, dump);
  }
  if (!log_step_count(log) && !log_dump(log, 0)->text.length) {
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
  for (Span rest = span_between(after ? after + 1 : span_end(op), span_end(op)), line;
       span_next_line(&rest, &line) && span_starts_with(line, "#") && !span_is(line, "#-}");)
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
