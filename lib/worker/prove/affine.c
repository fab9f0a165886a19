#include "lib/worker/prove/affine.h"

#include <mlir-c/AffineExpr.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/IntegerSet.h>

#include "lib/worker/prove/integers.h"

/// Passes rearrange maps as if integers had no end, which is safe only for operands far from it.
enum { INDEX_BITS = 64, SAFE_OPERAND_BITS = 32 };

/// Where the dimensions and the symbols start among the op's operands.
typedef struct {
  int dimensions, symbols;
} Inputs;

/// These ops may be hoisted, so what is undefined in them can be no worse than poison.
static Lane spoil_if(Encoder *encoder, Lane lane, Term condition, const char *problem) {
  encoder_disputed_if(encoder, condition);
  return lane_poison_if(encoder, lane, condition, problem);
}

static Lane input(Encoder *encoder, intptr_t position) {
  Lane lane = encoder_operand(encoder, encoder->op, (int)position).at[0];
  encoder_disputed_if(encoder,
                      term_or(lane.poison, term_exceeds(lane.value, SAFE_OPERAND_BITS, true)));
  return lane;
}

static Lane evaluate(Encoder *encoder, MlirAffineExpr expression, Inputs inputs) {
  encoder->indices = MAX(encoder->indices, INDICES_SMALL);
  if (mlirAffineExprIsAConstant(expression))
    return lane_of(term_constant(INDEX_BITS, mlirAffineConstantExprGetValue(expression)));
  if (mlirAffineExprIsADim(expression))
    return input(encoder, inputs.dimensions + mlirAffineDimExprGetPosition(expression));
  if (mlirAffineExprIsASymbol(expression))
    return input(encoder, inputs.symbols + mlirAffineSymbolExprGetPosition(expression));
  Lane left = evaluate(encoder, mlirAffineBinaryOpExprGetLHS(expression), inputs);
  Lane right = evaluate(encoder, mlirAffineBinaryOpExprGetRHS(expression), inputs);
  Term a = left.value, b = right.value, value = 0;
  if (mlirAffineExprIsAAdd(expression) || mlirAffineExprIsAMul(expression)) {
    TermKind kind = mlirAffineExprIsAAdd(expression) ? TERM_ADD : TERM_MUL;
    return spoil_if(encoder, lane_from(term_binary(kind, a, b), left, right),
                    integers_overflow(kind, a, b, true), "overflows");
  }
  if (mlirAffineExprIsAMod(expression)) {
    Term remainder = term_binary(TERM_SREM, a, b);
    value =
        term_choose(term_is_below(remainder, 0), term_binary(TERM_ADD, remainder, b), remainder);
  } else {
    value =
        integers_quotient(a, b, true, mlirAffineExprIsACeilDiv(expression) ? ROUND_UP : ROUND_DOWN);
  }
  return spoil_if(encoder, lane_from(value, left, right), term_is_below(b, 1),
                  "has a divisor below 1");
}

Lane affine_extreme(Encoder *encoder, const char *attribute, int *first, bool is_least) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(op_attribute(encoder->op, attribute));
  Inputs inputs = {*first, *first + (int)mlirAffineMapGetNumDims(map)};
  *first += (int)mlirAffineMapGetNumInputs(map);
  if (!mlirAffineMapGetNumResults(map))
    return spoil_if(encoder, lane_of(term_constant(INDEX_BITS, 0)), ALWAYS, "has an empty map");
  Lane extreme = evaluate(encoder, mlirAffineMapGetResult(map, 0), inputs);
  for (int i = 1; i < mlirAffineMapGetNumResults(map); i++)
    extreme = integers_apply(encoder, is_least ? "arith.minsi" : "arith.maxsi", extreme,
                             evaluate(encoder, mlirAffineMapGetResult(map, i), inputs));
  return extreme;
}

Lane affine_condition(Encoder *encoder) {
  MlirIntegerSet set = mlirIntegerSetAttrGetValue(op_attribute(encoder->op, "condition"));
  Inputs inputs = {0, (int)mlirIntegerSetGetNumDims(set)};
  Lane all = lane_of(ALWAYS);
  for (int i = 0; i < mlirIntegerSetGetNumConstraints(set); i++) {
    Lane side = evaluate(encoder, mlirIntegerSetGetConstraint(set, i), inputs);
    Term holds = mlirIntegerSetIsConstraintEq(set, i) ? term_is(side.value, 0)
                                                      : term_not(term_is_below(side.value, 0));
    all = lane_from(term_and(all.value, holds), all, side);
  }
  return all;
}
