#include "lib/exec/softmax.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/ir/walk.h"
#include "lib/search/schedule.h"

static MlirType tensor_like(MlirValue memref) {
  MlirType type = mlirValueGetType(memref);
  intptr_t rank = mlirShapedTypeGetRank(type);
  g_autofree int64_t *sizes = g_new(int64_t, rank + 1);
  for (intptr_t i = 0; i < rank; i++)
    sizes[i] = mlirShapedTypeGetDimSize(type, i);
  return mlirRankedTensorTypeGet(rank, sizes, mlirShapedTypeGetElementType(type),
                                 mlirAttributeGetNull());
}

/// `second` and `result` may be null.
static MlirOperation insert_before(MlirOperation place, const char *name, MlirValue first,
                                   MlirValue second, MlirType result) {
  MlirOperationState state = mlirOperationStateGet(span_of(name), mlirOperationGetLocation(place));
  mlirOperationStateAddOperands(&state, mlirValueIsNull(second) ? 1 : 2,
                                (MlirValue[]){first, second});
  mlirOperationStateAddResults(&state, !mlirTypeIsNull(result), &result);
  MlirOperation op = mlirOperationCreate(&state);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(place), place, op);
  return op;
}

static void set_flag(MlirOperation op, const char *name) {
  mlirOperationSetAttributeByName(op, span_of(name), mlirUnitAttrGet(mlirOperationGetContext(op)));
}

static MlirOperation view_as_tensor(MlirOperation place, MlirValue memref) {
  MlirOperation view = insert_before(place, "bufferization.to_tensor", memref, (MlirValue){NULL},
                                     tensor_like(memref));
  set_flag(view, "restrict");
  return view;
}

/// Each element of the output is written after the last read of that element of the input, so the
/// two may be one buffer.
static void use_tensors(MlirOperation softmax) {
  MlirValue output = mlirOperationGetOperand(softmax, 1);
  MlirOperation from = view_as_tensor(softmax, mlirOperationGetOperand(softmax, 0));
  MlirOperation to = view_as_tensor(softmax, output);
  set_flag(to, "writable");
  MlirOperation replacement =
      insert_before(softmax, op_name(softmax), mlirOperationGetResult(from, 0),
                    mlirOperationGetResult(to, 0), tensor_like(output));
  mlirOperationSetAttributeByName(replacement, span_of("dimension"),
                                  op_attribute(softmax, "dimension"));
  set_flag(insert_before(softmax, "bufferization.materialize_in_destination",
                         mlirOperationGetResult(replacement, 0), output, (MlirType){NULL}),
           "writable");
  mlirOperationDestroy(softmax);
}

json_t *softmax_query_use_tensors(Module *module, json_t *unused, FILE *out, GError **error) {
  mlirContextGetOrLoadDialect(module->context, span_of("bufferization"));
  g_autoptr(GPtrArray) ops = op_list(module->op);
  bool changed = false;
  for (guint i = 0; i < ops->len; i++)
    if (is_softmax_of_memrefs(op_at(ops, i))) {
      use_tensors(op_at(ops, i));
      changed = true;
    }
  return changed ? module_query_bytecode(module, unused, out, error) : json_object();
}
