#include "lib/worker/guards/ops/term.h"

#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

/// The predicates of arith.cmpi.
typedef enum { NO_PREDICATE = -1, EQUAL = 0, LESS = 2, UNSIGNED_LESS = 6 } Predicate;

struct Term {
  int64_t least, most;
  MlirValue value; // Null until it is built.
  const char *op;
  Term *operands[3];
  Predicate predicate;
};

static Term *term_new(Term term) {
  return g_memdup2(&term, sizeof term);
}

Term *number(int64_t value) {
  return term_new((Term){.least = value, .most = value});
}

static bool is_known(const Term *term) {
  return term->least == term->most;
}

static bool is(const Term *term, int64_t value) {
  return is_known(term) && term->least == value;
}

bool term_always_holds(const Term *condition) {
  return is(condition, 1);
}

static Term *operation(const char *op, Term *a, Term *b, int64_t least, int64_t most) {
  return term_new((Term){
      .least = least, .most = most, .op = op, .operands = {a, b}, .predicate = NO_PREDICATE});
}

static Term *opaque(MlirValue value) {
  return term_new((Term){.least = INT64_MIN, .most = INT64_MAX, .value = value});
}

static Term *constant_bound(MlirOperation loop, const char *name) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(op_attribute(loop, name));
  return mlirAffineMapIsSingleConstant(map) ? number(mlirAffineMapGetSingleConstantResult(map))
                                            : opaque((MlirValue){NULL});
}

static void narrow_to_loop(Term *counter, MlirOperation loop) {
  bool is_affine = strcmp(op_name(loop), "affine.for") == 0;
  if (!is_affine && (strcmp(op_name(loop), "scf.for") != 0 ||
                     !mlirAttributeIsNull(op_attribute(loop, "unsignedCmp"))))
    return;
  const Term *from =
      is_affine ? constant_bound(loop, "lowerBoundMap") : term_of(mlirOperationGetOperand(loop, 0));
  const Term *to =
      is_affine ? constant_bound(loop, "upperBoundMap") : term_of(mlirOperationGetOperand(loop, 1));
  if (from->least < to->most) {
    counter->least = from->least;
    counter->most = to->most - 1;
  }
}

Term *term_of(MlirValue value) {
  Term *term = opaque(value);
  if (!mlirTypeIsAIndex(mlirValueGetType(value)))
    return term;
  if (mlirValueIsABlockArgument(value)) {
    if (mlirBlockArgumentGetArgNumber(value) == 0)
      narrow_to_loop(term, mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value)));
    return term;
  }
  MlirOperation op = mlirOpResultGetOwner(value);
  if (g_strv_contains(STRINGS("arith.constant", "index.constant"), op_name(op)))
    term->least = term->most = mlirIntegerAttrGetValueInt(op_attribute(op, "value"));
  return term;
}

Term *size_of(MlirValue shaped, int64_t dimension) {
  MlirType type = mlirValueGetType(shaped);
  if (mlirShapedTypeHasRank(type) && !mlirShapedTypeIsDynamicDim(type, dimension))
    return number(mlirShapedTypeGetDimSize(type, dimension));
  return operation(mlirTypeIsATensor(type) ? "tensor.dim" : "memref.dim", opaque(shaped),
                   number(dimension), INT64_MIN, INT64_MAX);
}

Term *plus(Term *a, Term *b) {
  if (is(a, 0) || is(b, 0))
    return is(a, 0) ? b : a;
  int64_t least = 0, most = 0;
  bool wraps = __builtin_add_overflow(a->least, b->least, &least) ||
               __builtin_add_overflow(a->most, b->most, &most);
  return operation("arith.addi", a, b, wraps ? INT64_MIN : least, wraps ? INT64_MAX : most);
}

Term *minus(Term *a, Term *b) {
  return plus(a, times(b, number(-1)));
}

Term *times(Term *a, Term *b) {
  if (is(a, 1) || is(b, 1))
    return is(a, 1) ? b : a;
  int64_t least = INT64_MAX, most = INT64_MIN, corner = 0;
  for (int i = 0; i < 4; i++) {
    if (__builtin_mul_overflow(i & 1 ? a->most : a->least, i & 2 ? b->most : b->least, &corner))
      return operation("arith.muli", a, b, INT64_MIN, INT64_MAX);
    least = MIN(least, corner);
    most = MAX(most, corner);
  }
  return operation("arith.muli", a, b, least, most);
}

static Term *positive(Term *term) {
  return term->least > 0
             ? term
             : operation("arith.maxsi", term, number(1), 1, MAX(term->most, (int64_t)1));
}

Term *quotient(Term *a, Term *b) {
  b = positive(b);
  if (a->least >= 0)
    return operation("arith.divsi", a, b, a->least / b->most, a->most / b->least);
  return operation("arith.divsi", minus(a, modulo(a, b)), b, INT64_MIN, INT64_MAX);
}

Term *modulo(Term *a, Term *b) {
  b = positive(b);
  if (a->least >= 0 && is_known(a) && is_known(b))
    return number(a->least % b->least);
  Term *rest = operation("arith.remsi", a, b, a->least >= 0 ? 0 : 1 - b->most, b->most - 1);
  return choice(less(rest, number(0)), operation("arith.addi", rest, b, 0, b->most - 1), rest);
}

Term *quotient_up(Term *a, Term *b) {
  return plus(quotient(minus(a, number(1)), b), number(1));
}

Term *term_of_affine(MlirAffineExpr expression, Term *const *inputs, intptr_t dimensions) {
  if (mlirAffineExprIsAConstant(expression))
    return number(mlirAffineConstantExprGetValue(expression));
  if (mlirAffineExprIsADim(expression))
    return inputs[mlirAffineDimExprGetPosition(expression)];
  if (mlirAffineExprIsASymbol(expression))
    return inputs[dimensions + mlirAffineSymbolExprGetPosition(expression)];
  Term *a = term_of_affine(mlirAffineBinaryOpExprGetLHS(expression), inputs, dimensions);
  Term *b = term_of_affine(mlirAffineBinaryOpExprGetRHS(expression), inputs, dimensions);
  return mlirAffineExprIsAAdd(expression)        ? plus(a, b)
         : mlirAffineExprIsAMul(expression)      ? times(a, b)
         : mlirAffineExprIsAMod(expression)      ? modulo(a, b)
         : mlirAffineExprIsAFloorDiv(expression) ? quotient(a, b)
                                                 : quotient_up(a, b);
}

static Term *comparison(Term *a, Predicate predicate, Term *b, bool always, bool never) {
  Term *term = operation("arith.cmpi", a, b, always, !never);
  term->predicate = predicate;
  return term;
}

Term *equal(Term *a, Term *b) {
  return comparison(a, EQUAL, b, a == b || (is_known(a) && is(b, a->least)),
                    a->most < b->least || b->most < a->least);
}

Term *less(Term *a, Term *b) {
  return comparison(a, LESS, b, a->most < b->least, a->least >= b->most);
}

Term *at_most(Term *a, Term *b) {
  return negation(less(b, a));
}

Term *below(Term *index, Term *size) {
  return comparison(index, UNSIGNED_LESS, size, index->least >= 0 && index->most < size->least,
                    false);
}

Term *both(Term *a, Term *b) {
  return is(a, 1) || is(b, 0) ? b : is(b, 1) || is(a, 0) ? a : operation("arith.andi", a, b, 0, 1);
}

Term *either(Term *a, Term *b) {
  return is(a, 0) || is(b, 1) ? b : is(b, 0) || is(a, 1) ? a : operation("arith.ori", a, b, 0, 1);
}

Term *negation(Term *condition) {
  return equal(condition, number(0));
}

Term *choice(Term *condition, Term *then, Term *otherwise) {
  if (is_known(condition))
    return condition->least ? then : otherwise;
  Term *term = operation("arith.select", condition, then, MIN(then->least, otherwise->least),
                         MAX(then->most, otherwise->most));
  term->operands[2] = otherwise;
  return term;
}

MlirValue term_build(Term *term, MlirType type, MlirOperation at) {
  if (!mlirValueIsNull(term->value))
    return term->value;
  if (is_known(term))
    return value_add(at, (NewOp){.name = "arith.constant",
                                 .type = type,
                                 .key = "value",
                                 .attribute = mlirIntegerAttrGet(type, term->least)});
  MlirContext context = mlirOperationGetContext(at);
  MlirValue operands[3];
  int count = term->operands[2] ? 3 : 2;
  // The last two operands have one type, which a plain number takes from the other.
  MlirType common = term->predicate == NO_PREDICATE ? type : mlirIndexTypeGet(context);
  for (int i = 0; i < count; i++)
    if (!is_known(term->operands[i])) {
      MlirType own = mlirValueGetType(term_build(term->operands[i], common, at));
      common = i >= count - 2 && !mlirTypeIsAShaped(own) ? own : common;
    }
  for (int i = 0; i < count; i++)
    operands[i] = term_build(term->operands[i], common, at);
  bool compares = term->predicate != NO_PREDICATE;
  term->value = value_add(at, (NewOp){.name = term->op,
                                      .type = compares ? mlirIntegerTypeGet(context, 1) : common,
                                      .operands = operands,
                                      .count = count,
                                      .key = compares ? "predicate" : NULL,
                                      .attribute = mlirIntegerAttrGet(
                                          mlirIntegerTypeGet(context, 64), term->predicate)});
  return term->value;
}
