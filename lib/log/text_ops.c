#include "lib/log/text_ops.h"

#include "lib/irtext/ir_text.h"
#include "lib/irtext/ir_token.h"

/// An op that the present line may be in.
typedef struct {
  size_t indent;
  const char *name;
  Span symbol;
} Parent;

static const char *intern(Span dialect, Span name) {
  g_autofree char *joined = g_strdup_printf("%.*s%.*s", SPAN_ARGS(dialect), SPAN_ARGS(name));
  g_autofree char *valid = g_utf8_make_valid(joined, -1);
  return g_intern_string(valid);
}

static bool is_one_of(Span word, const char *const *words) {
  EACH_STRING (each, words)
    if (span_is(word, each))
      return true;
  return false;
}

/// MLIR leaves out the dialect of an op directly inside some ops of the same dialect, which are
/// mostly functions. Elsewhere a bare word is taken for a keyword of the op around it: null.
static const char *full_name(Span word, bool has_results, const char *parent) {
  if (!word.length)
    return NULL;
  if (memchr(word.data, '.', word.length))
    return intern(span_of(""), word);
  if (is_one_of(word, STRINGS("module", "unrealized_conversion_cast")))
    return intern(span_of("builtin."), word);
  // Some ops start lines at their own indentation.
  bool is_op = has_results || is_one_of(word, STRINGS("return", "yield")) ||
               (g_str_has_suffix(parent, "func") &&
                !is_one_of(word, STRINGS("case", "default", "else", "do")));
  return is_op ? intern((Span){parent, MIN(strcspn(parent, ".") + 1, strlen(parent))}, word) : NULL;
}

/// Some ops print a region of one op on their own line, as in `vector.mask %m { vector.print }`. A
/// dictionary has no space after its brace.
static void add_ops_in_line(GArray *ops, TextOp outer) {
  Span rest = outer.text;
  for (IrToken token; ir_next_token(&rest, &token);) {
    Span word = ir_token_is(token, '{') && span_starts_with(rest, " ") ? ir_text_op_name(rest, NULL)
                                                                       : span_of("");
    if (!span_find(word, "."))
      continue;
    outer.name = intern(span_of(""), word);
    g_array_append_val(ops, outer);
  }
}

GArray *text_ops_read(Span text) {
  static const Parent outside = {.name = "builtin.module", .symbol = {"", 0}};
  GArray *ops = g_array_new(false, false, sizeof(TextOp));
  g_autoptr(GArray) parents = g_array_new(false, false, sizeof(Parent));
  int number = 1;
  bool is_in_resources = false;
  for (Span entry; ir_text_next_entry(&text, &entry); number += MAX(span_count_lines(entry), 1)) {
    is_in_resources = span_is(entry, "{-#") || (is_in_resources && !span_is(entry, "#-}"));
    bool has_results = false;
    Span word = ir_text_op_name(entry, &has_results);
    if (is_in_resources || !word.length)
      continue;
    size_t indent = ir_text_indent(entry);
    guint depth = parents->len;
    while (depth && g_array_index(parents, Parent, depth - 1).indent >= indent)
      depth--;
    Parent parent = depth ? g_array_index(parents, Parent, depth - 1) : outside;
    const char *name = full_name(word, has_results, parent.name);
    if (!name)
      continue;
    Span own = ir_text_defined_symbol(entry);
    Parent op = {.indent = indent, .name = name, .symbol = own.length ? own : parent.symbol};
    g_array_set_size(parents, depth);
    g_array_append_val(parents, op);
    TextOp found = {.name = name,
                    .line = number,
                    .text = span_trim(span_lines(entry, 1, 1)),
                    .symbol = op.symbol};
    g_array_append_val(ops, found);
    if (span_find(found.text, "{ "))
      add_ops_in_line(ops, found);
  }
  return ops;
}
