#include "lib/worker/ir/line_map.h"

static void note_line(MlirOperation op, unsigned line, void *data) {
  LineMap *map = data;
  g_ptr_array_add(map->ops, op.ptr);
  g_array_append_val(map->lines, line);
}

LineMap *line_map_new(Module *module, const PrintStyle *style, GError **error) {
  g_autoptr(LineMap) map = g_new(LineMap, 1);
  *map = (LineMap){g_string_sized_new((size_t)module->measures.size * 80),
                   g_ptr_array_sized_new(module->measures.size),
                   g_array_sized_new(false, false, sizeof(int), module->measures.size),
                   g_array_new(false, false, sizeof(size_t)), g_hash_table_new(NULL, NULL)};
  if (!module_print(module, style, &(Printer){text_append, map->text, note_line, map}, error))
    return NULL;
  for (Span rest = {map->text->str, map->text->len}, line; span_next_line(&rest, &line);)
    g_array_append_val(map->starts, (size_t){line.data - map->text->str});
  return g_steal_pointer(&map);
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
