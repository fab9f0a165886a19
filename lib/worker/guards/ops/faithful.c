#include "lib/worker/guards/ops/faithful.h"

#include <fnmatch.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/guards/ops/term.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/mlir/Rewrite.h"

/// The user's ops have their own names in their locations.
static bool may_fold(MlirOperation op) {
  MlirLocation location = mlirOperationGetLocation(op);
  return !mlirLocationIsAName(location) ||
         !mlirIdentifierEqual(mlirLocationNameGetName(location), mlirOperationGetName(op)) ||
         !op_is(op, "@(arith|index|math|affine|complex).*");
}

/// MLIR's expansions negate or shift the dividend first, which overflows at the ends of its range.
static void expand_rounded_division(MlirOperation op) {
  MlirValue operands[] = {mlirOperationGetOperand(op, 0), mlirOperationGetOperand(op, 1)};
  MlirType type = mlirValueGetType(operands[0]);
  if (!mlirTypeIsAIndex(type) && !(mlirTypeIsAInteger(type) && mlirIntegerTypeGetWidth(type) > 1))
    return;
  Term *truncated = term_of(value_add(
      op, (NewOp){.name = "arith.divsi", .type = type, .operands = operands, .count = 2}));
  Term *rest = term_of(value_add(
      op, (NewOp){.name = "arith.remsi", .type = type, .operands = operands, .count = 2}));
  Term *zero = term_of(term_build(number(0), type, op));
  bool rounds_up = strstr(op_name(op), "ceil");
  Term *is_positive = equal(less(rest, zero), less(term_of(operands[1]), zero));
  Term *stays = either(equal(rest, zero), rounds_up ? negation(is_positive) : is_positive);
  Term *rounded = choice(stays, truncated, plus(truncated, number(rounds_up ? 1 : -1)));
  mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, 0), term_build(rounded, type, op));
  mlirOperationDestroy(op);
}

/// Bufferization lets the users of a tensor without contents share one buffer, where one of them
/// would find what another wrote. In a buffer of its own, it finds unwritten memory.
static void separate_uses(MlirOperation op) {
  bool is_taken = false;
  for (MlirOpOperand use = mlirValueGetFirstUse(mlirOperationGetResult(op, 0)), next;
       !mlirOpOperandIsNull(use); use = next) {
    next = mlirOpOperandGetNextUse(use);
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (op_is(user, "tensor.dim"))
      continue;
    if (is_taken) {
      MlirOperation copy = mlirOperationClone(op);
      mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(op), op, copy);
      mlirOperationSetOperand(user, mlirOpOperandGetOperandNumber(use),
                              mlirOperationGetResult(copy, 0));
    }
    is_taken = true;
  }
}

HANDLE_QUERY(keep_meaning) {
  mlirshSetFoldFilter(may_fold); // The later steps run in this process, or in its forks.
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 1; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    if (strstr(op_name(op), "divs") && op_is(op, "@(arith|index).@(ceil|floor)divs?(i)"))
      expand_rounded_division(op);
    else if (strcmp(op_name(op), "tensor.empty") == 0)
      separate_uses(op);
  }
  return true;
}

static bool can_be_undefined(MlirOperation op) {
  if (op_is(op, "llvm.@([su]div|[su]rem|shl|[al]shr|fpto[su]i)"))
    return true;
  EACH_STRING (name, STRINGS("overflowFlags", "fastmathFlags", "isDisjoint", "nonNeg")) {
    MlirAttribute flags = mlirshOperationGetProperty(op, span_of(name));
    g_autofree char *text = mlirAttributeIsNull(flags) ? NULL : attribute_text(flags, NULL);
    if (text && !strstr(text, "none") && *text != '0')
      return true;
  }
  return false;
}

static bool has_only_operands_in(MlirOperation op, GHashTable *values) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    if (!g_hash_table_contains(values, mlirOperationGetOperand(op, i).ptr))
      return false;
  return mlirOperationGetNumOperands(op);
}

void faithful_hide_constants(MlirOperation root) {
  g_autoptr(GPtrArray) ops = op_list(root);
  g_autoptr(GHashTable) constants = g_hash_table_new(NULL, NULL);
  for (guint i = 1; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    if (mlirOperationGetNumResults(op) != 1 ||
        strcmp(op_name(mlirOperationGetParentOperation(op)), "llvm.mlir.global") == 0)
      continue;
    bool is_literal = strcmp(op_name(op), "llvm.mlir.constant") == 0;
    if (!is_literal && (!has_only_operands_in(op, constants) ||
                        op_is(op, "llvm.@(call*|intr.*|alloca|load|inline_asm)")))
      continue;
    if (is_literal || !can_be_undefined(op)) {
      g_hash_table_add(constants, (gpointer)mlirOperationGetResult(op, 0).ptr);
      continue;
    }
    MlirValue first = mlirOperationGetOperand(op, 0);
    mlirOperationSetOperand(op, 0,
                            value_add(op, (NewOp){.name = "llvm.freeze",
                                                  .type = mlirValueGetType(first),
                                                  .operands = &first,
                                                  .count = 1}));
  }
}
