// Cutting one op out of a model, as a function of its own.
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/ir/build.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/mlir/Constants.h"

enum { MOST_OPS = 40, LONGEST_CONSTANT = 64 };

typedef struct {
  const ExtractRequest *request;
  MlirBlock block;
  GHashTable *indices;  // Of the ops.
  GHashTable *compared; // Ops.
  GHashTable *kept;
  GArray *inputs; // The MlirValues that the kept ops take from others.
} Extraction;

static bool is_weight(MlirOperation op) {
  EACH_STRING (name, STRINGS("value", "values")) {
    MlirAttribute value = op_attribute(op, name);
    if (!mlirAttributeIsNull(value) && mlirAttributeIsAElements(value) &&
        (!mlirAttributeIsADenseElements(value) ||
         mlirshElementsGetBytes(value).length > LONGEST_CONSTANT))
      return true;
  }
  return false;
}

static void keep(Extraction *extraction, MlirOperation op, int depth) {
  if (!g_hash_table_add(extraction->kept, op.ptr))
    return;
  g_autoptr(GArray) inputs = op_inputs(op);
  for (guint i = 0; i < inputs->len; i++) {
    MlirValue input = g_array_index(inputs, MlirValue, i);
    MlirOperation maker = value_owner(input);
    int left = depth - (g_hash_table_contains(extraction->compared, maker.ptr) &&
                        !op_is(maker, "linalg.fill"));
    bool stays =
        mlirValueIsAOpResult(input) && !op_is(maker, "@(memref.@(alloc*|get_global)|func.call)") &&
        (is_weight(maker) ? extraction->request->values.count
                          : !mlirOperationGetNumOperands(maker) ||
                                (left >= 0 && g_hash_table_size(extraction->kept) < MOST_OPS));
    if (stays)
      keep(extraction, maker, left);
    else
      g_array_append_val(extraction->inputs, input);
  }
}

static const Cells *numbers_of(const Extraction *extraction, MlirValue value) {
  const ExtractRequest *request = extraction->request;
  if (!mlirValueIsAOpResult(value))
    return mlirBlockArgumentGetArgNumber(value) < request->inputs.count
               ? &request->inputs.at[mlirBlockArgumentGetArgNumber(value)]
               : NULL;
  int index = GPOINTER_TO_INT(g_hash_table_lookup(extraction->indices, value_owner(value).ptr));
  EACH_ITEM (seen, request->values)
    if (seen->origin == index && seen->result == mlirOpResultGetResultNumber(value))
      return &seen->cells;
  return NULL;
}

/// A constant with the numbers that it had, if those are wanted and known; or else an argument.
static MlirValue stand_in(const Extraction *extraction, MlirValue value) {
  MlirOperation first = mlirBlockGetFirstOperation(extraction->block);
  MlirType type = mlirValueGetType(value);
  const Cells *cells = numbers_of(extraction, value);
  if (!cells || !cells->numbers.length || !mlirTypeIsARankedTensor(type) ||
      !mlirShapedTypeHasStaticShape(type))
    return mlirBlockAddArgument(extraction->block, type, mlirOperationGetLocation(first));
  MlirAttribute numbers = mlirUnmanagedDenseResourceElementsAttrGet(
      type, span_of("input"), (void *)cells->numbers.data, cells->numbers.length, cells->width,
      false, NULL, NULL);
  return value_add(
      first, (NewOp){.name = "arith.constant", .type = type, .key = "value", .attribute = numbers});
}

/// The users of an op come after it, so the last goes first.
static void erase_others(MlirBlock block, GHashTable *kept, const char *glob) {
  g_autoptr(GPtrArray) doomed = g_ptr_array_new();
  EACH_CHILD_OP (op, block)
    if (!g_hash_table_contains(kept, op.ptr) && op_is(op, glob))
      g_ptr_array_add(doomed, op.ptr);
  for (guint i = doomed->len; i-- > 0;)
    mlirOperationDestroy(op_at(doomed, i));
}

static void cut_out(Extraction *extraction, MlirOperation op, MlirOperation end) {
  MlirOperation function = mlirOperationGetParentOperation(op);
  intptr_t old_arguments = mlirBlockGetNumArguments(extraction->block);
  keep(extraction, op, extraction->request->depth);
  for (guint i = 0; i < extraction->inputs->len; i++) {
    MlirValue input = g_array_index(extraction->inputs, MlirValue, i);
    if (mlirOpOperandIsNull(mlirValueGetFirstUse(input)) ||
        g_hash_table_contains(extraction->kept, value_owner(input).ptr))
      continue;
    MlirValue other = stand_in(extraction, input);
    mlirValueReplaceAllUsesOfWith(input, other);
    if (mlirValueIsAOpResult(other))
      g_hash_table_add(extraction->kept, value_owner(other).ptr);
  }
  g_autoptr(GArray) results = g_array_new(false, false, sizeof(MlirValue));
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    g_array_append_vals(results, (MlirValue[]){mlirOperationGetResult(op, i)}, 1);
  mlirOperationSetOperands(end, results->len, (const MlirValue *)results->data);
  g_hash_table_add(extraction->kept, end.ptr);
  g_hash_table_add(extraction->kept, function.ptr);
  erase_others(extraction->block, extraction->kept, "*");
  erase_others(mlirOperationGetBlock(function), extraction->kept, "@(func.func|*.global)");
  while (old_arguments--)
    mlirBlockEraseArgument(extraction->block, 0);
  g_autoptr(GArray) types = types_of(results);
  function_retype(function, types);
}

HANDLE_QUERY(extract) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  MlirOperation op = op_at(ops, (guint)request->op < ops->len ? request->op : 0);
  while (!mlirOperationIsNull(op) && !op_is(mlirOperationGetParentOperation(op), "func.func"))
    op = mlirOperationGetParentOperation(op);
  MlirBlock block = mlirOperationIsNull(op) ? (MlirBlock){NULL}
                                            : op_first_block(mlirOperationGetParentOperation(op));
  if (mlirBlockIsNull(block) || !mlirBlockIsNull(op_next_block(block)) ||
      mlirOperationIsNull(mlirOperationGetNextInBlock(op)))
    return fail(error, FAILURE_UNSUPPORTED, "the op is not in a function of one block");
  Extraction extraction = {.request = request,
                           .block = block,
                           .indices = g_hash_table_new(NULL, NULL),
                           .compared = g_hash_table_new(NULL, NULL),
                           .kept = g_hash_table_new(NULL, NULL),
                           .inputs = g_array_new(false, false, sizeof(MlirValue))};
  for (guint i = 0; i < ops->len; i++)
    g_hash_table_insert(extraction.indices, ops->pdata[i], GUINT_TO_POINTER(i));
  EACH_ITEM (index, request->compared)
    if ((guint)*index < ops->len)
      g_hash_table_add(extraction.compared, ops->pdata[*index]);
  MlirOperation end = op;
  while (!mlirOperationIsNull(mlirOperationGetNextInBlock(end)))
    end = mlirOperationGetNextInBlock(end);
  cut_out(&extraction, op, end);
  return module->backend->verify(module, error) &&
         module_write(module, &(PrintStyle){0}, out, error);
}
