// Finding the linalg ops that are sums of products.
#include <mlir-c/AffineExpr.h>
#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/jit/host_calls.h"
#include "lib/worker/mlir/Linalg.h"
#include "lib/worker/model/parts.h"
#include "lib/worker/model/product.h"

enum { MOST_DIMENSIONS = 8, FEWEST_ITERATIONS = 1 << 13 };

/// The index into one dimension of an operand.
typedef struct {
  int64_t constant, factors[PRODUCT_LOOPS];
  int loop; // If it is just that loop's counter; or else -1.
} Subscript;

typedef struct {
  int loops;
  int ranks[PRODUCT_OPERANDS];
  Subscript subscripts[PRODUCT_OPERANDS][MOST_DIMENSIONS];
} Contraction;

/// False unless it is linear.
static bool add_expression(Subscript *subscript, MlirAffineExpr expression, int64_t factor) {
  if (mlirAffineExprIsADim(expression))
    subscript->factors[mlirAffineDimExprGetPosition(expression)] += factor;
  if (mlirAffineExprIsAConstant(expression))
    subscript->constant += factor * mlirAffineConstantExprGetValue(expression);
  if (!mlirAffineExprIsABinary(expression))
    return !mlirAffineExprIsASymbol(expression);
  MlirAffineExpr left = mlirAffineBinaryOpExprGetLHS(expression),
                 right = mlirAffineBinaryOpExprGetRHS(expression);
  if (mlirAffineExprIsAAdd(expression))
    return add_expression(subscript, left, factor) && add_expression(subscript, right, factor);
  return mlirAffineExprIsAMul(expression) && mlirAffineExprIsAConstant(right) &&
         add_expression(subscript, left, factor * mlirAffineConstantExprGetValue(right));
}

static bool read_maps(MlirOperation op, Contraction *contraction) {
  MlirAttribute maps = mlirshLinalgGetIndexingMaps(op);
  for (int operand = 0; operand < PRODUCT_OPERANDS; operand++) {
    MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, operand));
    MlirType type = mlirValueGetType(mlirOperationGetOperand(op, operand));
    contraction->loops = (int)mlirAffineMapGetNumDims(map);
    contraction->ranks[operand] = (int)mlirAffineMapGetNumResults(map);
    int64_t strides[MOST_DIMENSIONS], offset = 0;
    if (contraction->loops > PRODUCT_LOOPS || contraction->ranks[operand] > MOST_DIMENSIONS ||
        !mlirTypeIsAMemRef(type) || !mlirTypeIsAF32(mlirShapedTypeGetElementType(type)) ||
        mlirLogicalResultIsFailure(mlirMemRefTypeGetStridesAndOffset(type, strides, &offset)))
      return false;
    for (int i = 0; i < contraction->ranks[operand]; i++) {
      MlirAffineExpr expression = mlirAffineMapGetResult(map, i);
      Subscript *subscript = &contraction->subscripts[operand][i];
      subscript->loop =
          mlirAffineExprIsADim(expression) ? (int)mlirAffineDimExprGetPosition(expression) : -1;
      if (!add_expression(subscript, expression, 1) ||
          (operand == SUM && mlirAffineExprIsABinary(expression)))
        return false;
    }
  }
  return true;
}

/// With no flag that lets LLVM round otherwise, and with the two in either order.
static bool combines(MlirOperation op, const char *name, MlirValue a, MlirValue b) {
  if (!op_is(op, name))
    return false;
  MlirAttribute flags = op_attribute(op, "fastmath");
  g_autofree char *text = mlirAttributeIsNull(flags) ? NULL : attribute_text(flags, NULL);
  MlirValue first = mlirOperationGetOperand(op, 0), second = mlirOperationGetOperand(op, 1);
  return (!text || strstr(text, "<none>")) &&
         ((mlirValueEqual(first, a) && mlirValueEqual(second, b)) ||
          (mlirValueEqual(first, b) && mlirValueEqual(second, a)));
}

static bool adds_a_product(MlirBlock body) {
  if (mlirBlockIsNull(body) || mlirBlockGetNumArguments(body) != PRODUCT_OPERANDS)
    return false;
  MlirOperation product = mlirBlockGetFirstOperation(body),
                sum = mlirOperationGetNextInBlock(product);
  return combines(product, "arith.mulf", mlirBlockGetArgument(body, LEFT),
                  mlirBlockGetArgument(body, RIGHT)) &&
         combines(sum, "arith.addf", mlirBlockGetArgument(body, SUM),
                  mlirOperationGetResult(product, 0)) &&
         op_is(mlirOperationGetNextInBlock(sum), "linalg.yield") &&
         mlirOperationGetNumOperands(mlirOperationGetNextInBlock(sum)) == 1 &&
         mlirValueEqual(mlirOperationGetOperand(mlirOperationGetNextInBlock(sum), 0),
                        mlirOperationGetResult(sum, 0));
}

/// As in MLIR's loops, the first dimension that a loop indexes gives its extent.
static void contract(void *data, int64_t *const descriptors[HOST_CALL_LIMIT]) {
  const Contraction *contraction = data;
  Product product = {contraction->loops};
  for (int loop = 0; loop < product.count; loop++)
    product.loops[loop].is_summed = true;
  for (int operand = SUM; operand >= 0; operand--) {
    const int64_t *sizes = descriptors[operand] + 3, *strides = sizes + contraction->ranks[operand];
    memcpy((void *)&product.data[operand], &descriptors[operand][1], sizeof(float *));
    product.data[operand] += descriptors[operand][2];
    for (int i = contraction->ranks[operand] - 1; i >= 0; i--) {
      const Subscript *subscript = &contraction->subscripts[operand][i];
      product.data[operand] += subscript->constant * strides[i];
      for (int loop = 0; loop < product.count; loop++)
        product.loops[loop].strides[operand] += subscript->factors[loop] * strides[i];
      if (subscript->loop < 0)
        continue;
      product.loops[subscript->loop].extent = sizes[i];
      product.loops[subscript->loop].is_summed &= operand != SUM;
    }
  }
  product_run(&product);
}

void contractions_replace(MlirOperation module) {
  g_autoptr(GPtrArray) ops = op_list(module);
  for (guint i = ops->len; i-- > 0;) {
    MlirOperation op = op_at(ops, i);
    if (mlirAttributeIsNull(mlirshLinalgGetIndexingMaps(op)) ||
        mlirOperationGetNumOperands(op) != PRODUCT_OPERANDS || !adds_a_product(op_first_block(op)))
      continue;
    double iterations = mlirshLinalgGetIterations(op);
    Contraction contraction = {0};
    if ((iterations >= 0 && iterations < FEWEST_ITERATIONS) || !read_maps(op, &contraction))
      continue;
    MlirValue buffers[] = {mlirOperationGetOperand(op, LEFT), mlirOperationGetOperand(op, RIGHT),
                           mlirOperationGetOperand(op, SUM)};
    host_call_add(module, op, contract, g_memdup2(&contraction, sizeof contraction), buffers,
                  PRODUCT_OPERANDS);
    mlirOperationDestroy(op);
  }
}
