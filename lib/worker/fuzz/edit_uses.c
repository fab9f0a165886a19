#include "lib/worker/fuzz/edits.h"
#include "lib/worker/ir/build.h"

static void offer(GPtrArray *values, MlirValue value, MlirType type) {
  if (mlirTypeIsNull(type) || mlirTypeEqual(mlirValueGetType(value), type))
    g_ptr_array_add(values, (gpointer)value.ptr);
}

/// A value that `user` may use, of `type` unless that is null. Null if there is none.
static MlirValue value_before(const Editor *editor, MlirOperation user, MlirType type) {
  g_autoptr(GPtrArray) values = g_ptr_array_new();
  for (; !op_symbol(user) && !mlirBlockIsNull(mlirOperationGetBlock(user));
       user = mlirOperationGetParentOperation(user)) {
    MlirBlock block = mlirOperationGetBlock(user);
    for (intptr_t i = 0; !mlirTypeIsNull(type) && i < mlirBlockGetNumArguments(block); i++)
      offer(values, mlirBlockGetArgument(block, i), type);
    for (MlirOperation op = mlirBlockGetFirstOperation(block); !mlirOperationEqual(op, user);
         op = mlirOperationGetNextInBlock(op))
      for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
        offer(values, mlirOperationGetResult(op, i), type);
  }
  return (MlirValue){values->len ? values->pdata[editor_pick(editor, values->len)] : NULL};
}

static void return_more(const Editor *editor, MlirOperation end) {
  MlirValue extra = value_before(editor, end, (MlirType){NULL});
  if (mlirValueIsNull(extra))
    return;
  g_autoptr(GArray) results = g_array_new(false, false, sizeof(MlirValue));
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(end); i++)
    g_array_append_vals(results, (MlirValue[]){mlirOperationGetOperand(end, i)}, 1);
  g_array_append_val(results, extra);
  mlirOperationSetOperands(end, results->len, (MlirValue *)results->data);
  g_autoptr(GArray) types = types_of(results);
  function_retype(mlirOperationGetParentOperation(end), types);
}

/// Makes f(x) into f(f(x)).
static void repeat(MlirOperation op, intptr_t operand) {
  MlirOperation inner = mlirOperationClone(op);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(op), op, inner);
  mlirOperationSetOperand(op, operand, mlirOperationGetResult(inner, 0));
}

static void edit_operand(const Editor *editor, MlirOperation op) {
  static const int CONSTANTS[] = {0, 0, 1, 1, -1, -1, 2, 2, 3, 4, -2, 5, 6, 7, 8, 16};
  intptr_t count = mlirOperationGetNumOperands(op), index = editor_pick(editor, count);
  MlirValue old = mlirOperationGetOperand(op, index), new = {NULL};
  MlirType type = mlirValueGetType(old);
  switch (editor_pick(editor, 4)) {
  case 0:
    new = mlirOperationGetOperand(op, (index + 1) % count);
    mlirOperationSetOperand(op, (index + 1) % count, old);
    break;
  case 1:
    new = constant_add(op, type, CONSTANTS[editor_pick(editor, G_N_ELEMENTS(CONSTANTS))]);
    break;
  case 2:
    if (mlirOperationGetNumResults(op) &&
        mlirTypeEqual(mlirValueGetType(mlirOperationGetResult(op, 0)), type)) {
      repeat(op, index);
      break;
    }
    G_GNUC_FALLTHROUGH;
  default:
    new = value_before(editor, op, type);
  }
  if (!mlirValueIsNull(new))
    mlirOperationSetOperand(op, index, new);
}

void edit_uses(const Editor *editor, MlirOperation module) {
  g_autoptr(GPtrArray) ops = op_list(module);
  for (guint i = ops->len; i-- > 0;)
    if (op_is(op_at(ops, i), "transform.*") ||
        !(mlirOperationGetNumOperands(op_at(ops, i)) || op_is(op_at(ops, i), "func.return")))
      g_ptr_array_remove_index(ops, i);
  if (!ops->len)
    return;
  MlirOperation op = op_at(ops, editor_pick(editor, ops->len));
  if (op_is(op, "func.return"))
    return_more(editor, op);
  else
    edit_operand(editor, op);
}
