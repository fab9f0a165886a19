#include "lib/log/dumps.h"

#include "lib/irtext/ir_text.h"
#include "lib/irtext/outline.h"
#include "lib/log/clean.h"
#include "lib/log/split.h"

/// Reads "After CSE (cse) //----- //", "After Foo Failed (foo) ('func.func' operation: @f)", or
/// "After Foo: foo{options}". `scope_words` is the part that names an op, or empty.
static LogDump read_heading(Span heading, Span *scope_words) {
  const char *name = (const char *)memchr(heading.data, ' ', heading.length) ?: heading.data;
  const char *close = span_find(heading, " //-") ?: span_find(heading, " ***");
  Span words = span_trim(span_between(name, close && close > name ? close : span_end(heading)));
  const char *scope = span_find(words, " ('");
  *scope_words = span_between(scope ?: span_end(words), span_end(words));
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

/// --mlir-print-ir-module-scope dumps the whole module, in which other ops may be some passes ahead
/// or behind. So the op that the heading names is cut out, if it can be told from the rest.
static void cut_out_scope(LogDump *dump, Span scope_words, GPtrArray *texts) {
  Span name = span_between(scope_words.data + strlen(" ('"), span_end(scope_words));
  const char *quote = span_find(name, "' "), *at = span_find(name, ": @");
  if (!quote || span_end(name)[-1] != ')')
    return;
  Span symbol = at ? span_between(at + strlen(": @"), span_end(name) - 1) : (Span){"", 0};
  g_autofree char *key = outline_key(span_between(name.data, quote), symbol);
  g_autofree char *top = outline_key_of(dump->text);
  g_autoptr(Outline) outline = outline_new(dump->text);
  const GArray *ops = outline_find(outline, key);
  if (!ops || ops->len != 1 || strcmp(key, top) == 0)
    return;
  GBytes *text = outline_cut(outline, g_array_index(ops, Span, 0));
  g_ptr_array_add(texts, text);
  dump->around = dump->text;
  dump->text = span_of_bytes(text);
}

/// Gives a dump after a pass the one before it, which is kept in `waiting` until then. Where
/// namesakes overlap, none gets one.
static void pair_with_before(GHashTable *waiting, LogDump *dump) {
  g_autofree char *op = outline_key_of(dump->text);
  char *key = g_strdup_printf("%.*s %s", SPAN_ARGS(dump->pass), op);
  const LogDump *before = g_hash_table_lookup(waiting, key);
  if (before && !dump->is_before) {
    dump->before = before->text;
    dump->around = before->around;
    dump->started = before->position;
  }
  g_hash_table_insert(waiting, key,
                      dump->is_before && !before ? g_memdup2(dump, sizeof *dump) : NULL);
}

static bool is_module(const LogDump *dump) {
  return ir_text_is_module(span_lines(outline_first_op(dump->text), 1, 1));
}

/// A dump does not say whether its module is inside another. That is told by its name, or else by
/// where the ops that it holds are in `top`, another dump of the top module.
static bool is_inner_module(const LogDump *dump, const LogDump *top) {
  bool is_named = dump->symbol.length;
  Span body = span_lines(outline_first_op(top->text), 1, 1);
  body = span_between(span_end(body), span_end(top->text));
  if (dump == top ||
      (is_named ? span_equal(dump->symbol, top->symbol) : !span_find(body, "module")))
    return false;
  g_autoptr(Outline) outer = outline_new(top->text);
  g_autofree char *key = outline_key_of(dump->text);
  bool is_listed = outline_find(outer, key);
  if (is_named == is_listed) // It is there by name, or no module without one is.
    return is_named;
  g_autoptr(Outline) own = outline_new(dump->text);
  bool is_deeper = false;
  EACH (const char, held, own->keys) {
    const GArray *mine = outline_find(own, held), *theirs = outline_find(outer, held);
    if (theirs && outline_least_indent(theirs) <= outline_least_indent(mine))
      return false;
    is_deeper |= theirs != NULL;
  }
  return is_deeper || (is_named && top < dump);
}

static void mark_tops(GArray *dumps) {
  const LogDump *top = NULL; // Until there has been one, the last module of the log stands in.
  for (guint i = dumps->len; !top && i-- > 0;)
    top = is_module(&g_array_index(dumps, LogDump, i)) ? &g_array_index(dumps, LogDump, i) : NULL;
  for (guint i = 0; top && i < dumps->len; i++) {
    LogDump *dump = &g_array_index(dumps, LogDump, i);
    dump->is_top = is_module(dump) && !is_inner_module(dump, top);
    top = dump->is_top ? dump : top;
  }
}

GArray *log_dumps_read(Span text, GPtrArray *texts) {
  GArray *dumps = g_array_new(false, false, sizeof(LogDump));
  g_autoptr(GHashTable) waiting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  bool has_after = span_find(text, LOG_HEADING "After ");
  g_autoptr(GArray) pieces = log_split(text);
  for (guint i = 0; i < pieces->len; i++) {
    Span heading = g_array_index(pieces, LogPiece, i).heading, scope_words;
    LogDump dump = read_heading(heading, &scope_words);
    dump.position = (int)i + 1;
    dump.is_before = span_starts_with(heading, "Before ");
    dump.text = g_array_index(pieces, LogPiece, i).text;
    if (scope_words.length)
      cut_out_scope(&dump, scope_words, texts);
    dump.symbol = ir_text_defined_symbol(span_lines(outline_first_op(dump.text), 1, 1));
    pair_with_before(waiting, &dump);
    if (!dump.is_before || !has_after)
      g_array_append_val(dumps, dump);
  }
  mark_tops(dumps);
  return dumps;
}
