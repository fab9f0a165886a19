// The preconditions of affine ops.
#include <mlir-c/IntegerSet.h>

#include "lib/worker/guards/ops/rules.h"

static bool stores(const Guard *guard) {
  return g_str_has_suffix(op_name(guard->op), "store");
}

static void guard_access(Guard *guard) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(op_attribute(guard->op, "map"));
  Term **inputs = operand_terms(guard, stores(guard) + 1);
  for (intptr_t i = 0; i < mlirAffineMapGetNumResults(map); i++)
    require(guard, below(term_of_affine(mlirAffineMapGetResult(map, i), inputs,
                                        mlirAffineMapGetNumDims(map)),
                         size_of(operand(guard, stores(guard)), i)));
}

static void require_divisors(Guard *guard, MlirAffineExpr expression, Term *const *inputs,
                             intptr_t dimensions) {
  if (!mlirAffineExprIsABinary(expression))
    return;
  MlirAffineExpr right = mlirAffineBinaryOpExprGetRHS(expression);
  require_divisors(guard, mlirAffineBinaryOpExprGetLHS(expression), inputs, dimensions);
  require_divisors(guard, right, inputs, dimensions);
  if (!mlirAffineExprIsAAdd(expression) && !mlirAffineExprIsAMul(expression))
    require(guard, less(number(0), term_of_affine(right, inputs, dimensions)));
}

/// The inputs of the map are the operands from `first` on. It returns the one after them.
static intptr_t require_map_divisors(Guard *guard, const char *name, intptr_t first) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(op_attribute(guard->op, name));
  Term **inputs = operand_terms(guard, first);
  for (intptr_t i = 0; i < mlirAffineMapGetNumResults(map); i++)
    require_divisors(guard, mlirAffineMapGetResult(map, i), inputs, mlirAffineMapGetNumDims(map));
  return first + mlirAffineMapGetNumInputs(map);
}

static void guard_map(Guard *guard) {
  bool accesses = stores(guard) || g_str_has_suffix(op_name(guard->op), "load");
  require_map_divisors(guard, "map", accesses + stores(guard));
}

static void guard_for(Guard *guard) {
  require_map_divisors(guard, "upperBoundMap", require_map_divisors(guard, "lowerBoundMap", 0));
}

static void guard_parallel(Guard *guard) {
  require_map_divisors(guard, "upperBoundsMap", require_map_divisors(guard, "lowerBoundsMap", 0));
}

static void guard_if(Guard *guard) {
  MlirIntegerSet set = mlirIntegerSetAttrGetValue(op_attribute(guard->op, "condition"));
  Term **inputs = operand_terms(guard, 0);
  for (intptr_t i = 0; i < mlirIntegerSetGetNumConstraints(set); i++)
    require_divisors(guard, mlirIntegerSetGetConstraint(set, i), inputs,
                     mlirIntegerSetGetNumDims(set));
}

/// Gives the product of the basis so far, which must fit an index.
static Term *extend_basis(Guard *guard, Term *product, Term *size) {
  require(guard, both(less(number(0), size), at_most(size, quotient(number(INT64_MAX), product))));
  return times(product, size);
}

/// A basis may leave out its outermost entry. If it has one, passes take it for a bound.
static void guard_delinearize(Guard *guard) {
  intptr_t next = 1;
  Term *product = number(1);
  for (Term **size = mixed_list(guard, "static_basis", &next); *size; size++)
    product = extend_basis(guard, product, *size);
  if (list_length(guard, "static_basis") == mlirOperationGetNumResults(guard->op))
    require(guard, below(term_of(operand(guard, 0)), product));
}

static void guard_linearize(Guard *guard) {
  intptr_t count = mlirDenseI32ArrayGetElement(op_attribute(guard->op, "operandSegmentSizes"), 0);
  intptr_t next = count, index = count - list_length(guard, "static_basis");
  MlirAttribute flag = mlirshOperationGetProperty(guard->op, span_of("disjoint"));
  bool is_disjoint =
      !mlirAttributeIsNull(flag) && (!mlirAttributeIsABool(flag) || mlirBoolAttrGetValue(flag));
  Term *product = number(1);
  for (Term **size = mixed_list(guard, "static_basis", &next); *size; size++, index++) {
    product = extend_basis(guard, product, *size);
    if (is_disjoint)
      require(guard, below(term_of(operand(guard, index)), *size));
  }
}

static const char DIVISORS[] = "its divisors must be positive";
static const char BASIS[] =
    "its basis must be positive and fit an index, and its indices inside it";

const Precondition affine_preconditions[] = {
    {.ops = "affine.@(apply|min|max|?(vector_)@(load|store))",
     .apply = guard_map,
     .kind = RULE_ASSUMED,
     .message = DIVISORS},
    {.ops = "affine.for", .apply = guard_for, .kind = RULE_ASSUMED, .message = DIVISORS},
    {.ops = "affine.parallel", .apply = guard_parallel, .kind = RULE_ASSUMED, .message = DIVISORS},
    {.ops = "affine.if", .apply = guard_if, .kind = RULE_ASSUMED, .message = DIVISORS},
    {.ops = "affine.@(load|store)", .apply = guard_access},
    {.ops = "affine.vector_@(load|store)", .apply = guard_access, .kind = RULE_ASSUMED},
    {.ops = "affine.delinearize_index",
     .apply = guard_delinearize,
     .kind = RULE_ASSUMED,
     .message = BASIS},
    {.ops = "affine.linearize_index",
     .apply = guard_linearize,
     .kind = RULE_ASSUMED,
     .message = BASIS},
    {0}};
