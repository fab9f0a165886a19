#include "lib/worker/ir/line_map.h"

#include "lib/diff/elided.h"
#include "lib/worker/ir/walk.h"

static void note_line(MlirOperation op, unsigned line, void *data) {
  LineMap *map = data;
  g_ptr_array_add(map->ops, op.ptr);
  g_array_append_val(map->lines, line);
}

static void find_starts(LineMap *map) {
  g_array_set_size(map->starts, 0);
  for (Span rest = span_of_string(map->text), line; span_next_line(&rest, &line);)
    g_array_append_val(map->starts, (size_t){line.data - map->text->str});
}

PrintStyle style_for_lines(PrintStyle style) {
  if (!style.elide_elements.given || style.elide_elements.value > LONG_CONSTANT)
    style.elide_elements = (OptionalInt){true, LONG_CONSTANT};
  style.elide_resources = (OptionalInt){true, 1};
  return style;
}

LineMap *line_map_new(Module *module, const PrintStyle *style, GError **error) {
  g_autoptr(LineMap) map = g_new(LineMap, 1);
  *map = (LineMap){.text = g_string_sized_new((size_t)module->measures.size * 80),
                   .ops = g_ptr_array_sized_new(module->measures.size),
                   .lines = g_array_sized_new(false, false, sizeof(int), module->measures.size),
                   .starts = g_array_new(false, false, sizeof(size_t)),
                   .index_of_op = g_hash_table_new(NULL, NULL)};
  if (!module_print(
          module, style,
          &(Printer){
              .write = text_append, .data = map->text, .on_line = note_line, .line_data = map},
          error))
    return NULL;
  find_starts(map);
  return g_steal_pointer(&map);
}

/// The constant may be printed elsewhere, as in an alias. A brace that opens a region stays last.
static void append_tagged(GString *out, Span line, uint64_t tag) {
  const char *word = span_find(line, ELIDED_WORD);
  const char *at = word ? word + strlen(ELIDED_WORD)
                        : span_end(line) - (line.length && span_end(line)[-1] == '{');
  text_append(span_between(line.data, at), out);
  g_string_append_printf(out, "%s%c%016" G_GINT64_MODIFIER "x", word ? "" : " " ELIDED_WORD,
                         ELIDED_TAG_MARK, tag);
  text_append(span_between(at, span_end(line)), out);
}

void line_map_add_tags(LineMap *map, GHashTable *tags) {
  if (!g_hash_table_size(tags))
    return;
  g_autofree uint64_t *by_line = g_new0(uint64_t, map->starts->len + 1);
  for (guint i = 0; i < map->ops->len; i++) {
    uint64_t tag = GPOINTER_TO_SIZE(g_hash_table_lookup(tags, map->ops->pdata[i]));
    if (tag) {
      int line = g_array_index(map->lines, int, i) ?: line_map_line(map, op_at(map->ops, i));
      by_line[line] = by_line[line] * 31 + tag;
    }
  }
  g_autoptr(GString) plain = g_steal_pointer(&map->text);
  map->text = g_string_sized_new(plain->len);
  const uint64_t *tag = by_line;
  for (Span rest = span_of_string(plain), line; span_next_line(&rest, &line);
       g_string_append_c(map->text, '\n'))
    if (*++tag)
      append_tagged(map->text, line, *tag);
    else
      text_append(line, map->text);
  find_starts(map);
}

void line_map_free(LineMap *map) {
  g_string_free(map->text, true);
  g_ptr_array_unref(map->ops);
  g_array_unref(map->lines);
  g_array_unref(map->starts);
  g_hash_table_unref(map->index_of_op);
  g_free(map);
}

int line_map_line(LineMap *map, MlirOperation op) {
  for (guint i = g_hash_table_size(map->index_of_op); i < map->ops->len; i++)
    g_hash_table_insert(map->index_of_op, map->ops->pdata[i], GUINT_TO_POINTER(i));
  int line = 0;
  for (; !line && !mlirOperationIsNull(op); op = mlirOperationGetParentOperation(op))
    line = g_array_index(map->lines, int,
                         GPOINTER_TO_UINT(g_hash_table_lookup(map->index_of_op, op.ptr)));
  return MAX(line, 1);
}

Span line_map_from(const LineMap *map, int line) {
  size_t start = line >= 1 && line <= (int)map->starts->len
                     ? g_array_index(map->starts, size_t, line - 1)
                     : map->text->len;
  return (Span){map->text->str + start, map->text->len - start};
}

Span line_map_text(const LineMap *map, int line) {
  return span_trim(span_lines(line_map_from(map, line), 1, 1));
}

int line_map_find(const LineMap *map, int line, GError **error) {
  for (guint i = 0; line > 0 && i < map->lines->len; i++)
    if (g_array_index(map->lines, int, i) == line)
      return (int)i;
  fail(error, FAILURE_USAGE, "no op starts on line %d; this IR has %u lines", line,
       map->starts->len - 1);
  return -1;
}
