#include "lib/irtext/outline.h"

#include "lib/irtext/ir_text.h"
#include "lib/irtext/ir_token.h"

enum { ALIAS_DEPTH_LIMIT = 100, CUT_LIMIT = 1 << 28 };

Span outline_first_op(Span text) {
  Span line;
  for (Span rest = text; ir_text_next_entry(&rest, &line); text = rest)
    if (line.length && !ir_text_is_alias(line))
      break;
  return text;
}

/// The dialect is left out, as MLIR itself does in some places.
char *outline_key(Span op_name, Span symbol) {
  const char *dot = memrchr(op_name.data, '.', op_name.length);
  Span kind = span_between(dot ? dot + 1 : op_name.data, span_end(op_name));
  return g_strdup_printf("%.*s@%.*s", SPAN_ARGS(kind), SPAN_ARGS(symbol));
}

static char *key_of_line(Span line) {
  line = span_trim(line);
  if (!line.length)
    return g_strdup("@");
  IrToken op = ir_first_token(line);
  return outline_key(op.kind == IR_STRING ? ir_token_name(op) : op.text,
                     ir_text_defined_symbol(line));
}

char *outline_key_of(Span text) {
  return key_of_line(span_lines(outline_first_op(text), 1, 1));
}

static bool starts_listed_op(Span line) {
  size_t indent = ir_text_indent(line);
  if (!indent || indent == line.length ||
      (!g_ascii_isalpha(line.data[indent]) && line.data[indent] != '"'))
    return false;
  return ir_text_opens_region(line) || ir_text_defined_symbol(line).length;
}

Outline *outline_new(Span text) {
  Outline *outline = g_new(Outline, 1);
  *outline = (Outline){
      text, g_ptr_array_new_with_free_func(g_free),
      g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref)};
  for (Span rest = text, line; ir_text_next_entry(&rest, &line);) {
    if (!starts_listed_op(line))
      continue;
    g_autofree char *key = key_of_line(line);
    GArray *ops = g_hash_table_lookup(outline->ops, key);
    if (!ops) {
      ops = g_array_new(false, false, sizeof(Span));
      g_hash_table_insert(outline->ops, key, ops);
      g_ptr_array_add(outline->keys, g_steal_pointer(&key));
    }
    Span op = ir_text_op_at(span_between(line.data, span_end(text)));
    g_array_append_val(ops, op);
  }
  return outline;
}

void outline_free(Outline *outline) {
  g_hash_table_unref(outline->ops);
  g_ptr_array_unref(outline->keys);
  g_clear_pointer(&outline->aliases, g_hash_table_unref);
  g_free(outline);
}

size_t outline_least_indent(const GArray *ops) {
  size_t least = SIZE_MAX;
  for (guint i = 0; i < ops->len; i++)
    least = MIN(least, ir_text_indent(g_array_index(ops, Span, i)));
  return least;
}

char *outline_first_symbol(Span text) {
  Span rest = span_lines(outline_first_op(text), 2, G_MAXINT);
  for (Span line; span_next_line(&rest, &line);)
    if (starts_listed_op(line) && ir_text_defined_symbol(line).length)
      return key_of_line(line);
  return NULL;
}

static GHashTable *read_aliases(Span text) {
  GHashTable *aliases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  for (Span line; ir_text_next_entry(&text, &line);) {
    const char *equals = line.length && ir_text_is_alias(line) ? span_find(line, " = ") : NULL;
    if (equals)
      g_hash_table_insert(aliases, span_copy(span_between(line.data, equals)),
                          span_copy(span_between(equals + strlen(" = "), span_end(line))));
  }
  return aliases;
}

/// `open` counts the parentheses of a `loc(...)` that are open. Inside one, a location is spelt
/// without its own.
static void spell_out(GHashTable *aliases, Span line, int depth, int open, GString *out) {
  bool follows_loc = false;
  for (IrToken token; ir_next_token(&line, &token); follows_loc = span_is(token.text, "loc")) {
    if (open || follows_loc)
      open += ir_token_is(token, '(') - (open && ir_token_is(token, ')'));
    g_autofree char *name = token.kind == IR_ALIAS ? span_copy(token.text) : NULL;
    const char *found = name ? g_hash_table_lookup(aliases, name) : NULL;
    if (!found || depth == ALIAS_DEPTH_LIMIT || out->len > CUT_LIMIT) {
      text_append(token.text, out);
      continue;
    }
    Span meaning = span_of(found);
    if (open && span_starts_with(meaning, "loc(") && g_str_has_suffix(found, ")"))
      meaning = span_between(found + strlen("loc("), span_end(meaning) - 1);
    spell_out(aliases, meaning, depth + 1, open, out);
  }
}

GBytes *outline_cut(Outline *outline, Span op) {
  outline->aliases = outline->aliases ?: read_aliases(outline->text);
  GString *out = g_string_sized_new(op.length);
  size_t indent = ir_text_indent(op);
  for (Span line; span_next_line(&op, &line);) {
    line = span_between(line.data + MIN(indent, ir_text_indent(line)), span_end(line));
    if (g_hash_table_size(outline->aliases))
      spell_out(outline->aliases, line, 0, 0, out);
    else
      text_append(line, out);
    g_string_append_c(out, '\n');
  }
  return g_string_free_to_bytes(out);
}
