// The preconditions of vector ops. Lanes and masked accesses are guarded in the LLVM IR.
#include "lib/support/regex.h"
#include "lib/worker/guards/ops/rules.h"

static bool writes(const Guard *guard) {
  return strcmp(op_name(guard->op), "vector.transfer_write") == 0;
}

/// How many elements from its index on a transfer promises to find in a dimension.
static int64_t promised_length(const Guard *guard, int64_t dimension) {
  MlirType vector = mlirValueGetType(writes(guard) ? operand(guard, 0) : result(guard));
  MlirAffineMap map = mlirAffineMapAttrGetValue(op_attribute(guard->op, "permutation_map"));
  for (intptr_t i = 0; i < mlirAffineMapGetNumResults(map); i++) {
    MlirAffineExpr index = mlirAffineMapGetResult(map, i);
    if (mlirAffineExprIsADim(index) && mlirAffineDimExprGetPosition(index) == dimension)
      return mlirBoolAttrGetValue(mlirArrayAttrGetElement(op_attribute(guard->op, "in_bounds"), i))
                 ? mlirShapedTypeGetDimSize(vector, i)
                 : 0;
  }
  return 1;
}

/// The transfer's own mask, that of the vector.mask around it, or null.
static MlirValue mask_of(const Guard *guard) {
  intptr_t count = mlirOperationGetNumOperands(guard->op);
  if (count > rank_of(operand(guard, writes(guard))) + 2)
    return operand(guard, count - 1);
  MlirOperation parent = mlirOperationGetParentOperation(guard->op);
  return strcmp(op_name(parent), "vector.mask") == 0 ? mlirOperationGetOperand(parent, 0)
                                                     : (MlirValue){NULL};
}

/// How many lanes a mask enables in each dimension, or null if its op does not say.
static Term **enabled_lanes(MlirValue mask) {
  if (!mlirValueIsAOpResult(mask))
    return NULL;
  Guard maker = {.op = mlirOpResultGetOwner(mask)};
  if (strcmp(op_name(maker.op), "vector.constant_mask") == 0)
    return mixed_list(&maker, "mask_dim_sizes", &(intptr_t){0});
  return strcmp(op_name(maker.op), "vector.create_mask") == 0 ? operand_terms(&maker, 0) : NULL;
}

static void guard_transfer(Guard *guard) {
  MlirValue shaped = operand(guard, writes(guard));
  Term **indices = operand_terms(guard, writes(guard) + 1);
  for (int64_t i = 0; mlirValueIsNull(mask_of(guard)) && i < rank_of(shaped); i++) {
    int64_t length = promised_length(guard, i);
    if (length)
      require(guard, both(at_most(number(0), indices[i]),
                          at_most(indices[i], minus(size_of(shaped, i), number(length)))));
  }
}

/// Under a mask, only the enabled lanes are promised to be inside.
static void guard_masked_transfer(Guard *guard) {
  MlirValue mask = mask_of(guard), shaped = operand(guard, writes(guard));
  Term **lanes = mlirValueIsNull(mask) ? NULL : enabled_lanes(mask);
  if (!lanes || !mlirAffineMapIsMinorIdentity(
                    mlirAffineMapAttrGetValue(op_attribute(guard->op, "permutation_map"))))
    return;
  Term **indices = operand_terms(guard, writes(guard) + 1);
  Term *fits = number(1), *is_empty = number(0);
  for (int64_t i = 0, leading = rank_of(shaped) - rank_of(mask); i < rank_of(shaped); i++) {
    Term *enabled = i < leading ? number(1) : lanes[i - leading];
    Term *room = minus(size_of(shaped, i), indices[i]);
    int64_t length = promised_length(guard, i);
    is_empty = either(is_empty, at_most(enabled, number(0)));
    if (length)
      fits = both(fits, either(at_most(enabled, room), at_most(number(length), room)));
  }
  require(guard, either(fits, is_empty));
}

/// The lowering pads only beyond the end.
static void guard_transfer_start(Guard *guard) {
  Term **indices = operand_terms(guard, writes(guard) + 1);
  for (int64_t i = 0; i < rank_of(operand(guard, writes(guard))); i++)
    if (!promised_length(guard, i) || !mlirValueIsNull(mask_of(guard)))
      require(guard, at_most(number(0), indices[i]));
}

/// The lowering leaves the flags off the op that takes in the accumulator.
static void guard_accumulator(Guard *guard) {
  enum { ORDERED = 7 };
  MlirAttribute flags = op_attribute(guard->op, "fastmath");
  g_autofree char *text = mlirAttributeIsNull(flags) ? NULL : attribute_text(flags, NULL);
  if (!text || mlirOperationGetNumOperands(guard->op) < 2 ||
      !mlirTypeIsAFloat(mlirValueGetType(result(guard))) ||
      !regex_matches("<.*(nnan|ninf|fast)", text))
    return;
  MlirContext context = mlirOperationGetContext(guard->op);
  MlirValue given = operand(guard, 1);
  MlirValue zero =
      value_add(guard->at, (NewOp){"arith.subf", mlirValueGetType(given),
                                   .operands = (MlirValue[]){given, given}, .count = 2});
  require(guard,
          term_of(value_add(
              guard->at,
              (NewOp){"arith.cmpf", mlirIntegerTypeGet(context, 1),
                      .operands = (MlirValue[]){zero, zero}, .count = 2, .key = "predicate",
                      .attribute = mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), ORDERED)})));
}

const Precondition vector_preconditions[] = {
    {.ops = "vector.reduction",
     .apply = guard_accumulator,
     .kind = RULE_ASSUMED,
     .message = "its flags need a finite accumulator"},
    {.ops = "vector.transfer_@(read|write)", .apply = guard_transfer},
    {.ops = "vector.transfer_@(read|write)", .apply = guard_transfer_start, .kind = RULE_ASSUMED},
    {.ops = "vector.transfer_@(read|write)", .apply = guard_masked_transfer, .kind = RULE_ASSUMED},
    // These may run on into the next row.
    {.ops = "vector.@(load|store)", .apply = require_indices_inside, .kind = RULE_ASSUMED},
    {0}};
