// Counting the float operations of a call.
#include "lib/worker/exec/survey.h"

#include <math.h>
#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/support/text.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/Constants.h"
#include "lib/worker/mlir/Linalg.h"

// A count that cannot be told is NaN.

typedef struct {
  MlirSymbolTable *symbols; // Made at the first call.
  GHashTable *counts;       // By function.
  bool saw_linalg;
} Counter;

static bool has_floats(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  type = mlirTypeIsAShaped(type) ? mlirShapedTypeGetElementType(type) : type;
  return mlirTypeIsAFloat(type) || mlirTypeIsAComplex(type);
}

static bool touches_floats(MlirOperation op) {
  bool found = false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    found |= has_floats(mlirOperationGetOperand(op, i));
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    found |= has_floats(mlirOperationGetResult(op, i));
  return found;
}

static double constant_operand(MlirOperation op, int index) {
  MlirValue value = mlirOperationGetOperand(op, index);
  if (!mlirValueIsAOpResult(value) ||
      strcmp(op_name(mlirOpResultGetOwner(value)), "arith.constant") != 0)
    return NAN;
  return (double)mlirIntegerAttrGetValueInt(op_attribute(mlirOpResultGetOwner(value), "value"));
}

static double constant_bound(MlirOperation loop, const char *name) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(op_attribute(loop, name));
  return mlirAffineMapIsSingleConstant(map) ? (double)mlirAffineMapGetSingleConstantResult(map)
                                            : NAN;
}

static double repetitions(Counter *counter, MlirOperation op) {
  double iterations = mlirshLinalgGetIterations(op);
  counter->saw_linalg |= iterations >= 0;
  if (iterations >= 0)
    return iterations;
  if (strcmp(op_name(op), "scf.for") != 0)
    return NAN;
  double trips =
      ceil((constant_operand(op, 1) - constant_operand(op, 0)) / constant_operand(op, 2));
  return trips < 0 ? 0 : trips;
}

static double count_op(Counter *counter, MlirOperation op);

static double count_body(Counter *counter, MlirOperation op) {
  double sum = 0;
  int blocks = 0;
  EACH_BLOCK (block, op) {
    blocks++;
    EACH_CHILD_OP (child, block)
      sum += count_op(counter, child);
  }
  return blocks > 1 && sum != 0 ? NAN : sum;
}

static double count_call(Counter *counter, MlirOperation call) {
  if (mlirSymbolTableIsNull(*counter->symbols)) {
    MlirOperation top = call;
    while (!mlirOperationIsNull(mlirOperationGetParentOperation(top)))
      top = mlirOperationGetParentOperation(top);
    *counter->symbols = mlirSymbolTableCreate(top);
  }
  Span name = mlirFlatSymbolRefAttrGetValue(op_attribute(call, "callee"));
  MlirOperation callee = mlirSymbolTableLookup(*counter->symbols, name);
  if (mlirOperationIsNull(callee) || mlirBlockIsNull(op_first_block(callee)))
    return touches_floats(call) && !g_str_has_prefix(name.data, "print") ? NAN : 0;
  double *count = g_hash_table_lookup(counter->counts, callee.ptr);
  if (!count) {
    count = g_memdup2(&(double){NAN}, sizeof *count); // That is what a recursive call gets.
    g_hash_table_insert(counter->counts, callee.ptr, count);
    *count = count_body(counter, callee);
  }
  return *count;
}

static double count_op(Counter *counter, MlirOperation op) {
  const char *name = op_name(op);
  if (strcmp(name, "func.call") == 0)
    return count_call(counter, op);
  if (!mlirBlockIsNull(op_first_block(op))) {
    double each = count_body(counter, op);
    return each == 0 ? 0 : each * repetitions(counter, op);
  }
  if (!touches_floats(op) ||
      text_matches_any(name, STRINGS("tensor.*", "memref.*", "bufferization.*", "*.yield",
                                     "func.return", "linalg.*pack", "vector.print", "*.constant",
                                     "arith.select", "arith.*fp*", "arith.extf", "arith.truncf",
                                     "arith.cmpf", "*.bitcast")))
    return 0;
  if (!text_matches_any(name, STRINGS("arith.*", "math.*")) ||
      !mlirTypeIsAFloat(mlirValueGetType(mlirOperationGetOperand(op, 0))))
    return NAN;
  return strcmp(name, "math.fma") == 0 ? 2 : 1;
}

double operations_of(MlirOperation function, MlirSymbolTable *symbols) {
  g_autoptr(GHashTable) counts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  Counter counter = {.symbols = symbols, .counts = counts};
  double count = count_body(&counter, function);
  return counter.saw_linalg && isfinite(count) ? count : 0;
}

static double element_count(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  double count = 1;
  if (mlirTypeIsAShaped(type) && mlirShapedTypeHasRank(type))
    for (int64_t i = 0; i < mlirShapedTypeGetRank(type); i++)
      count *= (double)MAX(mlirShapedTypeGetDimSize(type, i), 1);
  return count;
}

/// Each result is a sum over the second operand, but for its dimension of results.
static double tosa_work(MlirOperation op) {
  MlirValue result = mlirOperationGetResult(op, 0);
  MlirType type = mlirValueGetType(result);
  if (!op_is(op, "tosa.@(*conv*|matmul)") || !mlirShapedTypeHasRank(type))
    return op_is(op, "tosa.const*") ? 0 : element_count(result);
  double shared =
      (double)MAX(mlirShapedTypeGetDimSize(type, mlirShapedTypeGetRank(type) - 1), 1) *
      (double)(op_is(op, "tosa.matmul") ? MAX(mlirShapedTypeGetDimSize(type, 0), 1) : 1);
  return element_count(result) * element_count(mlirOperationGetOperand(op, 1)) / shared;
}

double work_of(MlirOperation op) {
  enum { WORK_A_BYTE = 8 };
  double inner = 0;
  EACH_BLOCK (block, op)
    EACH_CHILD_OP (child, block)
      inner += work_of(child);
  if (mlirBlockIsNull(op_first_block(op)) && strstr(op_name(op), "tosa.") &&
      mlirOperationGetNumResults(op))
    inner = tosa_work(op);
  if (!mlirOperationGetNumOperands(op))
    EACH_STRING (name, STRINGS("value", "values", "initial_value"))
      inner += WORK_A_BYTE * (double)mlirshElementsGetBytes(op_attribute(op, name)).length;
  if (mlirBlockIsNull(op_first_block(op)))
    return inner;
  double times = op_is(op, "affine.for")
                     ? (constant_bound(op, "upperBoundMap") - constant_bound(op, "lowerBoundMap")) /
                           (double)mlirIntegerAttrGetValueInt(op_attribute(op, "step"))
                     : repetitions(&(Counter){0}, op);
  return isfinite(times) ? MAX(inner, 1) * MAX(times, 0) : inner;
}
