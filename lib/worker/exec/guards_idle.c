// Taking out the assertions that cannot fail.
#include <mlir-c/BuiltinAttributes.h>

#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"

static bool is_constant(MlirOperation op) {
  return g_strv_contains(STRINGS("arith.constant", "index.constant", "index.bool.constant"),
                         op_name(op));
}

static bool is_true(MlirValue condition) {
  return mlirValueIsAOpResult(condition) && is_constant(mlirOpResultGetOwner(condition)) &&
         mlirBoolAttrGetValue(op_attribute(mlirOpResultGetOwner(condition), "value"));
}

static bool is_idle(MlirOperation op) {
  if (is_constant(op))
    return mlirOpOperandIsNull(mlirValueGetFirstUse(mlirOperationGetResult(op, 0)));
  return strcmp(op_name(op), "cf.assert") == 0 && is_true(mlirOperationGetOperand(op, 0));
}

HANDLE_QUERY(drop_idle_assertions) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = ops->len; i-- > 0;)
    if (is_idle(op_at(ops, i)))
      mlirOperationDestroy(op_at(ops, i));
  return module_write_bytecode(module, out, error);
}
