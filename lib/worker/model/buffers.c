// Freeing the buffers of a model as it goes.
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/ir/build.h"
#include "lib/worker/jit/host_calls.h"
#include "lib/worker/model/parts.h"

typedef struct {
  GHashTable *places; // Of the block's ops, from 1.
  MlirOperation first, last;
} Uses;

static int place_of(const Uses *uses, MlirOperation op) {
  return GPOINTER_TO_INT(g_hash_table_lookup(uses->places, op.ptr));
}

static bool only_accesses(MlirOperation op, unsigned operand) {
  if (op_is(op, "func.call"))
    return is_host_call(span_intern(mlirFlatSymbolRefAttrGetValue(op_attribute(op, "callee"))));
  return op_is(op, "@(linalg.*|vector.@(transfer_*|*load|*store)|memref.@(load|copy|dim)|affine.*"
                   "load)") ||
         (operand && op_is(op, "@(memref|affine).*store"));
}

/// False if the buffer goes where this cannot follow.
static bool note_uses(Uses *uses, MlirValue buffer) {
  for (MlirOpOperand use = mlirValueGetFirstUse(buffer); !mlirOpOperandIsNull(use);
       use = mlirOpOperandGetNextUse(use)) {
    MlirOperation op = mlirOpOperandGetOwner(use), top = op;
    if (op_is(op, VIEW_OPS) ? !note_uses(uses, mlirOperationGetResult(op, 0))
                            : !only_accesses(op, mlirOpOperandGetOperandNumber(use)))
      return false;
    while (!place_of(uses, top)) {
      top = mlirOperationGetParentOperation(top);
      if (!op_is(top, "@(scf|affine|linalg|vector).*"))
        return false;
    }
    if (mlirOperationIsNull(uses->first) || place_of(uses, top) < place_of(uses, uses->first))
      uses->first = top;
    if (place_of(uses, top) > place_of(uses, uses->last))
      uses->last = top;
  }
  return true;
}

static void free_in(MlirBlock block) {
  g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) allocations = g_ptr_array_new();
  EACH_CHILD_OP (op, block) {
    g_hash_table_insert(places, op.ptr, GUINT_TO_POINTER(g_hash_table_size(places) + 1));
    if (strcmp(op_name(op), "memref.alloc") == 0)
      g_ptr_array_add(allocations, op.ptr);
  }
  for (guint i = 0; i < allocations->len; i++) {
    MlirValue buffer = mlirOperationGetResult(op_at(allocations, i), 0);
    Uses uses = {places};
    if (!note_uses(&uses, buffer) || mlirOperationIsNull(uses.first) ||
        mlirOperationIsNull(mlirOperationGetNextInBlock(uses.last)))
      continue;
    mlirOperationMoveBefore(op_at(allocations, i), uses.first);
    op_add(mlirOperationGetNextInBlock(uses.last),
           (NewOp){.name = "memref.dealloc", .operands = &buffer, .count = 1});
  }
}

void buffers_free_early(MlirOperation module) {
  EACH_CHILD_OP (function, op_first_block(module))
    if (op_is(function, "func.func"))
      EACH_BLOCK (block, function)
        free_in(block);
}
