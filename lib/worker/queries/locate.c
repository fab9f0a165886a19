#include "lib/worker/queries/locate.h"

#include <fnmatch.h>

#include "lib/support/json.h"
#include "lib/worker/ir/line_map.h"
#include "lib/worker/ir/walk.h"

enum { SHOWN_BYTES = 400 };

static char *shortened(Span text) {
  if (text.length <= SHOWN_BYTES)
    return g_strdelimit(span_copy(text), "\t\n", ' ');
  g_autofree char *start = g_utf8_make_valid(text.data, SHOWN_BYTES);
  return g_strdelimit(g_strconcat(start, " ...", NULL), "\t\n", ' ');
}

json_t *locate_query_find(Module *module, json_t *style, FILE *out, GError **error) {
  g_autoptr(LineMap) map = line_map_new(module, style, error);
  if (!map)
    return NULL;
  g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
  MlirOperation last_parent = {NULL};
  g_autofree char *symbol = NULL;
  for (guint i = 0; i < map->ops->len; i++) {
    MlirOperation op = op_at(map->ops, i);
    gpointer matches = NULL;
    if (!g_hash_table_lookup_extended(verdicts, op_name(op), NULL, &matches)) {
      matches = GINT_TO_POINTER(fnmatch(json_get_string(style, "pattern"), op_name(op), 0) == 0);
      g_hash_table_insert(verdicts, (gpointer)op_name(op), matches);
    }
    if (!matches)
      continue;
    MlirOperation parent = op_symbol(op) ? op : mlirOperationGetParentOperation(op);
    if (!symbol || !mlirOperationEqual(parent, last_parent)) {
      g_free(symbol);
      symbol = shortened(span_of(op_enclosing_symbol(parent) ?: ""));
      last_parent = parent;
    }
    int line = g_array_index(map->lines, int, i);
    g_autofree char *name = shortened(span_of(op_name(op)));
    g_autofree char *text =
        line ? shortened(line_map_text(map, line)) : g_strconcat(name, " (implicit)", NULL);
    fprintf(out, "%d\t%s\t%s\t%s\n", line ?: line_map_line(map, op), name, symbol, text);
  }
  return json_object();
}

typedef struct {
  LineMap *map;
  MlirAsmState state;
} Inspector;

static json_t *json_shortened(char *owned) {
  g_autofree char *whole = owned;
  g_autofree char *text = shortened(span_of(whole));
  return json_text(text);
}

static json_t *describe_op(const Inspector *inspector, MlirOperation op) {
  return json_pack("{so si}", "op", json_text(op_name(op)), "line",
                   line_map_line(inspector->map, op));
}

static json_t *describe_value(const Inspector *inspector, MlirValue value) {
  GString *name = g_string_new(NULL);
  mlirValuePrintAsOperand(value, inspector->state, text_append, name);
  return json_pack("{so so}", "name", json_shortened(g_string_free(name, false)), "type",
                   json_shortened(type_text(mlirValueGetType(value))));
}

static json_t *describe_operand(const Inspector *inspector, MlirValue value) {
  json_t *operand = describe_value(inspector, value);
  bool is_argument = mlirValueIsABlockArgument(value);
  json_object_set_new(operand, "definition",
                      describe_op(inspector, is_argument ? mlirBlockGetParentOperation(
                                                               mlirBlockArgumentGetOwner(value))
                                                         : mlirOpResultGetOwner(value)));
  if (is_argument)
    json_object_set_new(operand, "argument", json_integer(mlirBlockArgumentGetArgNumber(value)));
  return operand;
}

static json_t *describe_result(const Inspector *inspector, MlirValue value) {
  json_t *result = describe_value(inspector, value), *users = json_array();
  for (MlirOpOperand use = mlirValueGetFirstUse(value); !mlirOpOperandIsNull(use);
       use = mlirOpOperandGetNextUse(use))
    json_array_insert_new(users, 0, describe_op(inspector, mlirOpOperandGetOwner(use)));
  json_object_set_new(result, "users", users);
  return result;
}

static json_t *describe_region(const Inspector *inspector, MlirRegion region) {
  json_t *blocks = json_array();
  for (MlirBlock block = mlirRegionGetFirstBlock(region); !mlirBlockIsNull(block);
       block = mlirBlockGetNextInRegion(block)) {
    json_t *arguments = json_array();
    for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++)
      json_array_append_new(arguments, describe_value(inspector, mlirBlockGetArgument(block, i)));
    int count = 0;
    EACH_CHILD_OP (child, block)
      count++;
    json_array_append_new(blocks, json_pack("{so si}", "arguments", arguments, "ops", count));
  }
  return blocks;
}

json_t *locate_query_inspect(Module *module, json_t *style, FILE *out G_GNUC_UNUSED,
                             GError **error) {
  g_autoptr(LineMap) map = line_map_new(module, style, error);
  int line = json_get_int(style, "line"), index = map ? line_map_find(map, line, error) : -1;
  if (index < 0)
    return NULL;
  MlirOperation op = op_at(map->ops, index);
  Inspector inspector = {map, mlirAsmStateCreateForOperation(module->op, module_flags_new(style))};
  json_t *operands = json_array(), *results = json_array(), *attributes = json_object();
  json_t *successors = json_array(), *regions = json_array();
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    json_array_append_new(operands, describe_operand(&inspector, mlirOperationGetOperand(op, i)));
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    json_array_append_new(results, describe_result(&inspector, mlirOperationGetResult(op, i)));
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(op); i++) {
    MlirNamedAttribute named = mlirOperationGetAttribute(op, i);
    json_object_set_new(attributes, mlirIdentifierStr(named.name).data,
                        json_shortened(attribute_text(named.attribute)));
  }
  for (intptr_t i = 0; i < mlirOperationGetNumSuccessors(op); i++)
    json_array_append_new(
        successors,
        describe_op(&inspector, mlirBlockGetFirstOperation(mlirOperationGetSuccessor(op, i))));
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); i++)
    json_array_append_new(regions, describe_region(&inspector, mlirOperationGetRegion(op, i)));
  GString *location = g_string_new(NULL);
  mlirLocationPrint(mlirOperationGetLocation(op), text_append, location);
  return json_pack("{so si si so so so so so so so so}", "name", json_text(op_name(op)), "index",
                   index, "line", line, "text", json_shortened(span_copy(line_map_text(map, line))),
                   "location", json_shortened(g_string_free(location, false)), "symbol",
                   json_text(op_enclosing_symbol(op) ?: ""), "operands", operands, "results",
                   results, "attributes", attributes, "successors", successors, "regions", regions);
}
