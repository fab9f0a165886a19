// Queries about ops by name or by line.
#include <mlir-c/BuiltinAttributes.h>

#include "lib/irtext/disguise.h"
#include "lib/support/json.h"
#include "lib/worker/ir/line_map.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/runner.h"
#include "lib/worker/ir/transforms.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/RewriteDrivers.h"
#include "lib/worker/queries/value_names.h"

enum { SHOWN_BYTES = 400 };

static char *shortened(Span text) {
  if (text.length <= SHOWN_BYTES)
    return g_strdelimit(span_copy(text), "\t\n", ' ');
  g_autofree char *start = g_utf8_make_valid(text.data, SHOWN_BYTES);
  return g_strdelimit(g_strconcat(start, " ...", NULL), "\t\n", ' ');
}

static LineMap *kept_map(Module *module, const PrintStyle *style, GError **error) {
  static LineMap *map;
  PrintStyle brief = style_for_lines(*style);
  map = map ?: line_map_new(module, &brief, error);
  return map;
}

static Match match_of(LineMap *map, guint index, const char *symbol) {
  MlirOperation op = op_at(map->ops, index);
  int line = g_array_index(map->lines, int, index);
  const char *name = shortened(span_of(op_name(op)));
  const char *text =
      line ? shortened(line_map_text(map, line)) : g_strconcat(name, " (implicit)", NULL);
  return (Match){line ?: line_map_line(map, op), name, symbol, text};
}

HANDLE_QUERY(find) {
  LineMap *map = kept_map(module, &request->style, error);
  if (!map)
    return false;
  OpMatcher matcher = op_matcher_new(request->glob);
  MlirOperation last_parent = {NULL};
  const char *symbol = NULL;
  for (guint i = 0; i < map->ops->len; i++) {
    MlirOperation op = op_at(map->ops, i);
    if (!op_matches(matcher, op_name(op)))
      continue;
    MlirOperation parent = op_symbol(op) ? op : mlirOperationGetParentOperation(op);
    if (!symbol || !mlirOperationEqual(parent, last_parent))
      symbol = shortened(span_of(op_enclosing_symbol(parent) ?: ""));
    last_parent = parent;
    LIST_APPEND(reply->matches, match_of(map, i, symbol));
  }
  return true;
}

typedef struct {
  Handle handle;
  GArray *ops; // Only their addresses count, since some may be gone.
} HeldOps;

static void keep_handle(MlirValue value, const MlirOperation *ops, size_t count, void *all) {
  MlirLocation place = location_position(mlirValueGetLocation(value));
  if (mlirLocationIsNull(place))
    return;
  bool is_result = mlirValueIsAOpResult(value);
  HeldOps held = {{mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(place)).data,
                   mlirLocationFileLineColRangeGetStartLine(place),
                   mlirLocationFileLineColRangeGetStartColumn(place),
                   {is_result, is_result ? (int)mlirOpResultGetResultNumber(value) : 0}},
                  g_array_append_vals(g_array_new(false, false, sizeof *ops), ops, count)};
  g_array_append_val(all, held);
}

static void keep_handles(void *data) {
  GArray *all = data;
  for (guint i = 0; i < all->len; i++)
    g_array_unref(g_array_index(all, HeldOps, i).ops);
  g_array_set_size(all, 0);
  mlirshForEachTransformHandle(keep_handle, all);
}

HANDLE_QUERY(handles) {
  GArray *all = g_array_new(false, false, sizeof(HeldOps));
  transforms_listen(keep_handles, all);
  LineMap *map = runner_run_all(module, request->slice, &(Census){0}, error)
                     ? kept_map(module, &request->style, error)
                     : NULL;
  for (guint i = 0; map && i < all->len; i++) {
    HeldOps *held = &g_array_index(all, HeldOps, i);
    for (guint j = 0, index = 0; j < held->ops->len; j++)
      if (g_ptr_array_find(map->ops, g_array_index(held->ops, MlirOperation, j).ptr, &index))
        LIST_APPEND(held->handle.ops,
                    match_of(map, index, op_enclosing_symbol(op_at(map->ops, index)) ?: ""));
    LIST_APPEND(reply->each, held->handle);
  }
  return map;
}

typedef struct {
  LineMap *map;
  MlirAsmState state;
  GHashTable *names; // In the place of `state`, if only the back end's own print has them.
} Inspector;

/// Takes the text of a type or attribute, and gives it as the back end prints it.
static char *shown(char *text) {
  g_autoptr(GString) plain = g_string_new(text);
  g_free(text);
  disguise_remove(plain);
  return shortened(span_of_string(plain));
}

static OpReference refer_to(const Inspector *inspector, MlirOperation op) {
  return (OpReference){op_name(op), line_map_line(inspector->map, op)};
}

static ArgumentInfo describe_value(const Inspector *inspector, MlirValue value) {
  g_autoptr(GString) name = g_string_new(NULL);
  if (inspector->names)
    g_string_append(name, g_hash_table_lookup(inspector->names, value.ptr)
                              ?: mlirValueIsABlockArgument(value) ? "(argument)"
                                                                  : "(implicit)");
  else
    mlirValuePrintAsOperand(value, inspector->state, text_append, name);
  return (ArgumentInfo){shortened(span_of_string(name)), shown(type_text(mlirValueGetType(value)))};
}

static OperandInfo describe_operand(const Inspector *inspector, MlirValue value) {
  ArgumentInfo plain = describe_value(inspector, value);
  if (!mlirValueIsABlockArgument(value))
    return (OperandInfo){plain.name, plain.type, refer_to(inspector, mlirOpResultGetOwner(value))};
  MlirOperation owner = mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value));
  return (OperandInfo){plain.name,
                       plain.type,
                       refer_to(inspector, owner),
                       {true, (int)mlirBlockArgumentGetArgNumber(value)}};
}

/// MLIR lists the latest use first.
static ResultInfo describe_result(const Inspector *inspector, MlirValue value) {
  ArgumentInfo plain = describe_value(inspector, value);
  g_autoptr(GPtrArray) users = g_ptr_array_new();
  for (MlirOpOperand use = mlirValueGetFirstUse(value); !mlirOpOperandIsNull(use);
       use = mlirOpOperandGetNextUse(use))
    g_ptr_array_add(users, mlirOpOperandGetOwner(use).ptr);
  ResultInfo result = {plain.name, plain.type};
  for (guint i = users->len; i-- > 0;)
    LIST_APPEND(result.users, refer_to(inspector, op_at(users, i)));
  return result;
}

static RegionInfo describe_region(const Inspector *inspector, MlirRegion region) {
  RegionInfo described = {0};
  for (MlirBlock block = mlirRegionGetFirstBlock(region); !mlirBlockIsNull(block);
       block = mlirBlockGetNextInRegion(block)) {
    BlockInfo info = {0};
    for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++)
      LIST_APPEND(info.arguments, describe_value(inspector, mlirBlockGetArgument(block, i)));
    EACH_CHILD_OP (child, block)
      info.ops++;
    LIST_APPEND(described.blocks, info);
  }
  return described;
}

static void describe_attribute(json_t *attributes, MlirNamedAttribute named) {
  PrintStyle style = style_for_lines((PrintStyle){0});
  MlirOpPrintingFlags flags = printing_flags_new(&style);
  g_autofree char *text = shown(attribute_text(named.attribute, &flags));
  json_object_set_new(attributes, mlirIdentifierStr(named.name).data, json_text(text));
}

static json_t *describe_attributes(MlirOperation op) {
  json_t *attributes = json_object();
  MlirAttribute properties = mlirshOperationGetRawProperties(op);
  for (intptr_t i = 0; properties.ptr && i < mlirDictionaryAttrGetNumElements(properties); i++)
    describe_attribute(attributes, mlirDictionaryAttrGetElement(properties, i));
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(op); i++)
    describe_attribute(attributes, mlirOperationGetAttribute(op, i));
  return attributes;
}

static bool inspector_init(Inspector *inspector, Module *module, const PrintStyle *style,
                           GError **error) {
  PrintStyle brief = style_for_lines(*style);
  MlirOpPrintingFlags flags = printing_flags_new(&brief);
  if (module->verified)
    mlirOpPrintingFlagsAssumeVerified(flags);
  inspector->state = mlirAsmStateCreateForOperation(module->op, flags);
  line_map_line(inspector->map, module->op); // This indexes the ops.
  if (!(module->backend->abilities & CAN_RUN_PASSES))
    inspector->names = value_names_of_results(inspector->map);
  else if (!(module->backend->abilities & CAN_USE_DIALECTS))
    inspector->names = value_names_read(module, style, error);
  return !*error;
}

HANDLE_QUERY(inspect) {
  static Inspector inspector;
  LineMap *map = inspector.map = kept_map(module, &request->style, error);
  int index = map ? line_map_find(map, request->line, error) : -1;
  if (index < 0)
    return false;
  MlirOperation op = op_at(map->ops, index);
  g_autoptr(GString) location = g_string_new(NULL);
  mlirLocationPrint(mlirOperationGetLocation(op), text_append, location);
  *reply = (OpInfo){op_name(op),
                    index,
                    request->line,
                    shortened(line_map_text(map, request->line)),
                    shortened(span_of_string(location)),
                    op_enclosing_symbol(op) ?: "",
                    .attributes = describe_attributes(op)};
  if (!inspector.state.ptr && !inspector_init(&inspector, module, &request->style, error))
    return false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    LIST_APPEND(reply->operands, describe_operand(&inspector, mlirOperationGetOperand(op, i)));
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    LIST_APPEND(reply->results, describe_result(&inspector, mlirOperationGetResult(op, i)));
  for (intptr_t i = 0; i < mlirOperationGetNumSuccessors(op); i++)
    LIST_APPEND(reply->successors,
                refer_to(&inspector, mlirBlockGetFirstOperation(mlirOperationGetSuccessor(op, i))));
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); i++)
    LIST_APPEND(reply->regions, describe_region(&inspector, mlirOperationGetRegion(op, i)));
  return true;
}
