#include "lib/worker/queries/value_names.h"

#include "lib/worker/ir/walk.h"

typedef struct {
  GHashTable *names;
  GArray *lines; // Of Span.
} Reader;

/// The line of a location, cut at its column: the part before, or with `after` the rest.
static char *text_beside(const Reader *reader, MlirLocation location, bool after) {
  MlirLocation position = location_position(location);
  int number =
      mlirLocationIsNull(position) ? 0 : mlirLocationFileLineColRangeGetStartLine(position);
  if (number < 1 || number > (int)reader->lines->len)
    return g_strdup("");
  Span line = g_array_index(reader->lines, Span, number - 1);
  int column = mlirLocationFileLineColRangeGetStartColumn(position);
  const char *cut = line.data + CLAMP(column - 1, 0, (int)line.length);
  return span_copy(after ? span_between(cut, span_end(line)) : span_between(line.data, cut));
}

/// Reads `%a, %b:2 =`, and takes that text.
static void name_results(const Reader *reader, MlirOperation op, char *text) {
  g_autofree char *before = text;
  g_auto(GStrv) groups = g_strsplit_set(before, ", =", -1);
  intptr_t next = 0;
  EACH_STRING (group, groups) {
    int length = (int)strcspn(group, ":"), count = *group == '%';
    if (group[length])
      text_to_int(group + length + 1, 0, G_MAXINT, &count);
    for (int i = 0; i < count && next < mlirOperationGetNumResults(op); i++)
      g_hash_table_insert(reader->names, (gpointer)mlirOperationGetResult(op, next++).ptr,
                          group[length] ? g_strdup_printf("%.*s#%d", length, group, i)
                                        : g_strdup(group));
  }
}

static void name_arguments(const Reader *reader, MlirBlock block, MlirBlock twin) {
  intptr_t count = MIN(mlirBlockGetNumArguments(block), mlirBlockGetNumArguments(twin));
  for (intptr_t i = 0; i < count; i++) {
    g_autofree char *rest =
        text_beside(reader, mlirshValueGetLocation(mlirBlockGetArgument(twin, i)), true);
    if (*rest == '%')
      g_hash_table_insert(reader->names, (gpointer)mlirBlockGetArgument(block, i).ptr,
                          g_strndup(rest, strcspn(rest, " :,=)]")));
  }
}

GHashTable *value_names_read(Module *module, const PrintStyle *style, GError **error) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  g_autoptr(GBytes) text = module_reread(module, *style, "<print>", error);
  if (!text)
    return NULL;
  g_autoptr(GArray) lines = g_array_new(false, false, sizeof(Span));
  for (Span rest = span_of_bytes(text), line; span_next_line(&rest, &line);)
    g_array_append_val(lines, line);
  Reader reader = {g_hash_table_new_full(NULL, NULL, NULL, g_free), lines};
  g_autoptr(GPtrArray) twins = op_list(module->op);
  for (guint i = 0; i < MIN(ops->len, twins->len); i++) {
    name_results(&reader, op_at(ops, i),
                 text_beside(&reader, mlirOperationGetLocation(op_at(twins, i)), false));
    for (MlirBlock block = op_first_block(op_at(ops, i)), twin = op_first_block(op_at(twins, i));
         !mlirBlockIsNull(block) && !mlirBlockIsNull(twin);
         block = op_next_block(block), twin = op_next_block(twin))
      name_arguments(&reader, block, twin);
  }
  return reader.names;
}

GHashTable *value_names_of_results(const LineMap *map) {
  Reader reader = {g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  for (guint i = 0; i < map->ops->len; i++) {
    int number = g_array_index(map->lines, int, i);
    Span line = number ? line_map_text(map, number) : span_of("");
    if (span_starts_with(line, "%") && span_find(line, "="))
      name_results(&reader, op_at(map->ops, i),
                   span_copy(span_between(line.data, span_find(line, "="))));
  }
  return reader.names;
}
