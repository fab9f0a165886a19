// Ways of making IR smaller. They need not leave it valid: the verifier is asked afterwards.

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/protocol/kinds.h"
#include "lib/worker/ir/build.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/runner.h"

static bool is_named(MlirOperation op, const char *name) {
  return !mlirOperationIsNull(op) && strcmp(op_name(op), name) == 0;
}

static bool is_function(MlirOperation op) {
  return is_named(op, "func.func") && !mlirBlockIsNull(op_first_block(op));
}

static bool is_terminator(MlirOperation op) {
  return mlirOperationIsNull(mlirOperationGetNextInBlock(op)) &&
         mlirshOperationMightBeTerminator(op) &&
         !is_named(mlirOperationGetParentOperation(op), "builtin.module");
}

static bool is_used(MlirValue value) {
  return !mlirOpOperandIsNull(mlirValueGetFirstUse(value));
}

static MlirOperation last_op(MlirBlock block) {
  MlirOperation last = {NULL};
  EACH_CHILD_OP (op, block)
    last = op;
  return last;
}

static MlirType function_type(MlirOperation function) {
  return mlirTypeAttrGetValue(op_attribute(function, "function_type"));
}

/// Makes a function's type follow its entry block.
static void retype(MlirOperation function, bool keep_results) {
  MlirType old = function_type(function);
  g_autoptr(GArray) results = g_array_new(false, false, sizeof(MlirType));
  for (intptr_t i = 0; keep_results && i < mlirFunctionTypeGetNumResults(old); i++)
    g_array_append_vals(results, (MlirType[]){mlirFunctionTypeGetResult(old, i)}, 1);
  function_retype(function, results);
}

static MlirValue argument_of_type(MlirBlock block, MlirType type) {
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++)
    if (mlirTypeEqual(mlirValueGetType(mlirBlockGetArgument(block, i)), type))
      return mlirBlockGetArgument(block, i);
  return (MlirValue){NULL};
}

/// A value of `type` that can stand anywhere around `place`: an argument of the function, added if
/// need be; or in an LLVM function, whose type is harder to change, poison. Null if there is none.
static MlirValue stand_in(MlirOperation place, MlirType type) {
  MlirOperation scope = mlirOperationGetParentOperation(place);
  while (!mlirOperationIsNull(scope) && !is_named(scope, "func.func") &&
         !is_named(scope, "llvm.func"))
    scope = mlirOperationGetParentOperation(scope);
  if (mlirOperationIsNull(scope))
    return (MlirValue){NULL};
  MlirBlock entry = op_first_block(scope);
  MlirValue value = argument_of_type(entry, type);
  if (!mlirValueIsNull(value))
    return value;
  if (is_function(scope)) {
    value = mlirBlockAddArgument(entry, type, mlirOperationGetLocation(place));
    retype(scope, true);
    return value;
  }
  for (MlirOperation op = mlirBlockGetFirstOperation(entry); is_named(op, "llvm.mlir.poison");
       op = mlirOperationGetNextInBlock(op))
    if (!mlirOperationEqual(op, place) &&
        mlirTypeEqual(mlirValueGetType(mlirOperationGetResult(op, 0)), type))
      return mlirOperationGetResult(op, 0);
  MlirOperationState state =
      mlirOperationStateGet(span_of("llvm.mlir.poison"), mlirOperationGetLocation(place));
  mlirOperationStateAddResults(&state, 1, &type);
  MlirOperation poison = mlirOperationCreate(&state);
  mlirBlockInsertOwnedOperation(entry, 0, poison);
  return mlirOperationGetResult(poison, 0);
}

static MlirValue operand_of_type(MlirOperation op, MlirValue other) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    if (!mlirValueEqual(operand, other) &&
        mlirTypeEqual(mlirValueGetType(operand), mlirValueGetType(other)))
      return operand;
  }
  return (MlirValue){NULL};
}

/// Gives the users of `value` the `choice`, or a stand-in if that is null. False if there is none.
static bool replace(MlirValue value, MlirValue choice, MlirOperation place) {
  if (!is_used(value))
    return true;
  if (mlirValueIsNull(choice))
    choice = stand_in(place, mlirValueGetType(value));
  if (!mlirValueIsNull(choice))
    mlirValueReplaceAllUsesOfWith(value, choice);
  return !mlirValueIsNull(choice);
}

static bool erase(MlirOperation op, bool forward) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++) {
    MlirValue result = mlirOperationGetResult(op, i);
    if (!replace(result, forward ? operand_of_type(op, result) : (MlirValue){NULL}, op))
      return false;
  }
  mlirOperationDestroy(op);
  return true;
}

/// Moves all of a block before `place`, but for its terminator, which it returns if there is one.
static MlirOperation move_body(MlirBlock body, MlirOperation place) {
  MlirOperation child = mlirBlockGetFirstOperation(body);
  for (; !mlirOperationIsNull(child) && !is_terminator(child);
       child = mlirBlockGetFirstOperation(body))
    mlirOperationMoveBefore(child, place);
  return child;
}

static bool is_call(MlirOperation op) {
  MlirAttribute callee = op_attribute(op, "callee");
  return !mlirAttributeIsNull(callee) && mlirAttributeIsAFlatSymbolRef(callee);
}

/// The function that a call names, if it is beside one that is around the call; or null.
static MlirOperation callee_of(MlirOperation call) {
  Span name = mlirFlatSymbolRefAttrGetValue(op_attribute(call, "callee"));
  for (MlirOperation around = call; !mlirBlockIsNull(mlirOperationGetBlock(around));
       around = mlirOperationGetParentOperation(around)) {
    if (!op_symbol(around))
      continue;
    EACH_CHILD_OP (op, mlirOperationGetBlock(around))
      if (!mlirOperationEqual(op, around) && op_symbol(op) && span_is(name, op_symbol(op)))
        return op;
    break;
  }
  return (MlirOperation){NULL};
}

static bool merge_callee(MlirOperation call) {
  MlirOperation callee = callee_of(call);
  MlirBlock body = mlirOperationIsNull(callee) ? (MlirBlock){NULL} : op_first_block(callee);
  if (mlirBlockIsNull(body) || !mlirBlockIsNull(op_next_block(body)) ||
      mlirOperationIsNull(mlirBlockGetTerminator(body)) ||
      mlirBlockGetNumArguments(body) != mlirOperationGetNumOperands(call) ||
      mlirOperationGetNumOperands(last_op(body)) != mlirOperationGetNumResults(call))
    return false;
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++)
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(body, i), mlirOperationGetOperand(call, i));
  MlirOperation end = move_body(body, call);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(call); i++)
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(call, i), mlirOperationGetOperand(end, i));
  mlirOperationDestroy(call);
  mlirOperationDestroy(callee);
  return true;
}

/// Unlike a new argument, a constant leaves the function's callers valid.
static bool make_constant(MlirOperation op) {
  if (!op_is(op, "llvm.*") &&
      !mlirContextIsRegisteredOperation(mlirOperationGetContext(op), span_of("arith.constant")))
    return false;
  MlirValue constant = constant_add(op, mlirValueGetType(mlirOperationGetResult(op, 0)), 1);
  if (mlirValueIsNull(constant))
    return false;
  mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, 0), constant);
  mlirOperationDestroy(op);
  return true;
}

static bool unwrap(MlirOperation op) {
  MlirBlock body = op_first_block(op);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++)
    if (!replace(mlirBlockGetArgument(body, i), operand_of_type(op, mlirBlockGetArgument(body, i)),
                 op))
      return false;
  MlirOperation child = move_body(body, op);
  for (intptr_t i = 0; !mlirOperationIsNull(child) && i < mlirOperationGetNumResults(op); i++)
    replace(mlirOperationGetResult(op, i), operand_of_type(child, mlirOperationGetResult(op, i)),
            op);
  erase(op, false);
  return true;
}

static bool drop_results(MlirOperation function) {
  EACH_BLOCK (block, function)
    if (is_named(last_op(block), "func.return"))
      mlirOperationSetOperands(last_op(block), 0, NULL);
  retype(function, false);
  return true;
}

static bool drop_arguments(MlirOperation function) {
  MlirBlock entry = op_first_block(function);
  intptr_t before = mlirBlockGetNumArguments(entry);
  for (intptr_t i = before; i-- > 0;)
    if (!is_used(mlirBlockGetArgument(entry, i)))
      mlirBlockEraseArgument(entry, i);
  retype(function, true);
  return mlirBlockGetNumArguments(entry) < before;
}

static bool drop_attributes(MlirOperation op) {
  while (mlirOperationGetNumDiscardableAttributes(op))
    mlirOperationRemoveDiscardableAttributeByName(
        op, mlirIdentifierStr(mlirOperationGetDiscardableAttribute(op, 0).name));
  return true;
}

/// Replaces a branch by a plain one to `target`.
static bool branch_instead(MlirOperation branch, MlirBlock target) {
  MlirOperationState state = mlirOperationStateGet(
      span_of(g_str_has_prefix(op_name(branch), "llvm.") ? "llvm.br" : "cf.br"),
      mlirOperationGetLocation(branch));
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(target); i++) {
    MlirValue value = stand_in(branch, mlirValueGetType(mlirBlockGetArgument(target, i)));
    if (mlirValueIsNull(value))
      return false;
    mlirOperationStateAddOperands(&state, 1, &value);
  }
  mlirOperationStateAddSuccessors(&state, 1, &target);
  mlirBlockAppendOwnedOperation(mlirOperationGetBlock(branch), mlirOperationCreate(&state));
  mlirOperationDestroy(branch);
  return true;
}

static bool erase_block(MlirBlock block) {
  MlirBlock next = mlirBlockGetNextInRegion(block);
  while (mlirBlockGetNumPredecessors(block))
    if (!branch_instead(last_op(mlirBlockGetPredecessor(block, 0)), next))
      return true;
  g_autoptr(GPtrArray) ops = g_ptr_array_new();
  EACH_CHILD_OP (op, block)
    g_ptr_array_add(ops, op.ptr);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++)
    if (!replace(mlirBlockGetArgument(block, i), (MlirValue){NULL}, op_at(ops, 0)))
      return true;
  for (guint i = ops->len; i-- > 0;)
    if (!erase(op_at(ops, i), false))
      return true;
  mlirBlockDetach(block);
  return true;
}

static bool is_target(MlirOperation op, Mutation mutation) {
  MlirOperation parent = mlirOperationGetParentOperation(op);
  bool in_body = !mlirOperationIsNull(parent) && !is_named(parent, "builtin.module");
  switch (mutation) {
  case MUTATE_TOP_OPS:
    return is_named(parent, "builtin.module");
  case MUTATE_CALLS:
    return in_body && is_call(op);
  case MUTATE_CONSTANTS:
    return in_body && mlirOperationGetNumResults(op) == 1 && mlirOperationGetNumOperands(op);
  case MUTATE_RESULTS:
    return is_function(op) && mlirFunctionTypeGetNumResults(function_type(op));
  case MUTATE_OPS:
    return in_body && !is_terminator(op);
  case MUTATE_OPS_FORWARD:
    return !mlirOperationIsNull(parent) && mlirOperationGetNumResults(op) &&
           mlirOperationGetNumOperands(op);
  case MUTATE_UNWRAP:
    return (in_body || (!mlirOperationIsNull(parent) && is_named(op, "builtin.module"))) &&
           !mlirBlockIsNull(op_first_block(op)) &&
           mlirBlockIsNull(mlirBlockGetNextInRegion(op_first_block(op)));
  case MUTATE_ARGUMENTS:
    return is_function(op);
  case MUTATE_ATTRIBUTES:
    return mlirOperationGetNumDiscardableAttributes(op);
  default:
    return false;
  }
}

/// What a mutation can be made to, in preorder: blocks for MUTATE_BLOCKS, and otherwise ops.
static GPtrArray *mutation_targets(const Module *module, Mutation mutation) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  GPtrArray *targets = g_ptr_array_new();
  for (guint i = 0; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    if (is_target(op, mutation))
      g_ptr_array_add(targets, op.ptr);
    if (mutation != MUTATE_BLOCKS || !mlirshOperationIsIsolated(op))
      continue;
    EACH_BLOCK (block, op) // The first is the entry, and the last has no next to branch to.
      if (!mlirBlockEqual(block, mlirRegionGetFirstBlock(mlirBlockGetParentRegion(block))) &&
          !mlirBlockIsNull(mlirBlockGetNextInRegion(block)))
        g_ptr_array_add(targets, block.ptr);
  }
  return targets;
}

static bool apply_to(void *target, Mutation mutation) {
  MlirOperation op = {target};
  switch (mutation) {
  case MUTATE_CALLS:
    return merge_callee(op);
  case MUTATE_CONSTANTS:
    return make_constant(op);
  case MUTATE_RESULTS:
    return drop_results(op);
  case MUTATE_BLOCKS:
    return erase_block((MlirBlock){target});
  case MUTATE_UNWRAP:
    return unwrap(op);
  case MUTATE_ARGUMENTS:
    return drop_arguments(op);
  case MUTATE_ATTRIBUTES:
    return drop_attributes(op);
  default:
    return erase(op, mutation == MUTATE_OPS_FORWARD);
  }
}

/// False if that changed nothing.
static bool mutation_apply(Module *module, Mutation mutation, guint first, guint end) {
  g_autoptr(GPtrArray) targets = mutation_targets(module, mutation);
  bool changed = false;
  // Backwards, so that users and nested ops go before the ops that they hang on.
  for (guint i = MIN(end, targets->len); i-- > first;)
    changed |= apply_to(targets->pdata[i], mutation);
  return changed;
}

/// How many arguments the function of that name has; -1 if there is none.
static intptr_t count_arguments(const Module *module, const char *name) {
  EACH_CHILD_OP (op, op_first_block(module->op))
    if (is_function(op) && g_strcmp0(op_symbol(op), name) == 0)
      return mlirBlockGetNumArguments(op_first_block(op));
  return -1;
}

HANDLE_QUERY(count_targets) {
  reply->count = (int)mutation_targets(module, request->mutation)->len;
  return true;
}

HANDLE_QUERY(mutate) {
  bool runnable = request->entry && count_arguments(module, request->entry) == 0;
  if (!mutation_apply(module, request->mutation, request->first, request->end) ||
      (runnable && count_arguments(module, request->entry) > 0))
    return true;
  if (!module->backend->verify(module, error) ||
      !module_write(module, &(PrintStyle){0}, out, error))
    return false;
  fflush(out);
  return runner_run_all(module, request->slice, &(Census){0}, error);
}
