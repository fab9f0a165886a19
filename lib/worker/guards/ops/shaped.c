// The preconditions of tensor ops, and of the memref ops that mirror them.
#include "lib/worker/guards/ops/rules.h"

static void guard_sizes(Guard *guard) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(guard->op); i++)
    if (mlirTypeIsAIndex(mlirValueGetType(operand(guard, i))))
      require(guard, at_most(number(0), term_of(operand(guard, i))));
}

static void guard_splat(Guard *guard) {
  for (Term **size = operand_terms(guard, 1); *size; size++)
    require(guard, at_most(number(0), *size));
}

static Term *rank_term(const Guard *guard, MlirValue shaped) {
  if (has_rank(shaped))
    return number(rank_of(shaped));
  bool is_tensor = mlirTypeIsATensor(mlirValueGetType(shaped));
  return term_of(value_add(guard->at, (NewOp){.name = is_tensor ? "tensor.rank" : "memref.rank",
                                              .type = index_type(guard),
                                              .operands = &shaped,
                                              .count = 1}));
}

static void guard_dim(Guard *guard) {
  require(guard, below(term_of(operand(guard, 1)), rank_term(guard, operand(guard, 0))));
}

/// A size that the type of the result states must be the one that the op computes.
static void require_result_size(Guard *guard, int64_t dimension, Term *size) {
  if (!mlirShapedTypeIsDynamicDim(mlirValueGetType(result(guard)), dimension))
    require(guard, equal(size, size_of(result(guard), dimension)));
}

static void guard_cast(Guard *guard) {
  if (!has_rank(result(guard)))
    return;
  require(guard, equal(rank_term(guard, operand(guard, 0)), number(rank_of(result(guard)))));
  guard_assert(guard, NULL);
  for (int64_t i = 0; i < rank_of(result(guard)); i++)
    require_result_size(guard, i, size_of(operand(guard, 0), i));
}

/// An empty slice may lie anywhere, as tiling and peeling put it at the end of a dimension.
static void guard_slice(Guard *guard) {
  bool inserts = strstr(op_name(guard->op), "insert");
  MlirValue part = operand(guard, 0), whole = operand(guard, inserts);
  intptr_t next = 1 + inserts;
  Term **offsets = mixed_list(guard, "static_offsets", &next);
  Term **sizes = mixed_list(guard, "static_sizes", &next);
  Term **strides = mixed_list(guard, "static_strides", &next);
  Term *fits = number(1), *is_empty = number(0);
  for (int64_t i = 0, kept = 0; i < rank_of(whole); i++) {
    Term *end = size_of(whole, i);
    Term *last = plus(offsets[i], times(minus(sizes[i], number(1)), strides[i]));
    fits = both(fits, both(below(offsets[i], end), below(last, end)));
    is_empty = either(is_empty, equal(sizes[i], number(0)));
    require(guard, at_most(number(0), sizes[i]));
    // The type of the part repeats the static sizes, but for some that are 1.
    if (inserts && kept < rank_of(part) &&
        mlirShapedTypeGetDimSize(mlirValueGetType(part), kept) ==
            mlirDenseI64ArrayGetElement(op_attribute(guard->op, "static_sizes"), i))
      fits = both(fits, equal(sizes[i], size_of(part, kept++)));
  }
  require(guard, either(fits, is_empty));
}

/// Passes compute addresses from the offsets even of an empty slice, and expect no overflow.
static void guard_slice_offsets(Guard *guard) {
  intptr_t next = 1 + (strstr(op_name(guard->op), "insert") != NULL);
  for (Term **offset = mixed_list(guard, "static_offsets", &next); *offset; offset++)
    require(guard, below(*offset, number(INT64_C(1) << 40)));
}

static void guard_expand_shape(Guard *guard) {
  MlirAttribute groups = op_attribute(guard->op, "reassociation");
  intptr_t next = 1;
  Term **sizes = mixed_list(guard, "static_output_shape", &next);
  for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(groups); i++) {
    Term *product = number(1);
    for (intptr_t left = mlirArrayAttrGetNumElements(mlirArrayAttrGetElement(groups, i)); left;
         left--)
      product = times(product, *sizes++);
    require(guard, equal(product, size_of(operand(guard, 0), i)));
  }
}

static Term *shape_entry(const Guard *guard, MlirValue shape, int64_t position) {
  MlirType type = mlirValueGetType(shape), index = index_type(guard);
  MlirValue operands[] = {shape, term_build(number(position), index, guard->at)};
  MlirValue entry = value_add(
      guard->at, (NewOp){.name = mlirTypeIsATensor(type) ? "tensor.extract" : "memref.load",
                         .type = mlirShapedTypeGetElementType(type),
                         .operands = operands,
                         .count = 2});
  if (!mlirTypeIsAIndex(mlirValueGetType(entry)))
    entry = value_add(
        guard->at,
        (NewOp){.name = "arith.index_cast", .type = index, .operands = &entry, .count = 1});
  return term_of(entry);
}

static void guard_reshape(Guard *guard) {
  if (!has_rank(operand(guard, 0)) || !has_rank(result(guard)))
    return;
  Term *count = number(1), *elements = element_count(operand(guard, 0));
  for (int64_t i = 0; i < rank_of(result(guard)); i++) {
    Term *size = shape_entry(guard, operand(guard, 1), i);
    require(guard, at_most(number(0), size));
    require(guard, either(at_most(size, elements), equal(elements, number(0)))); // No overflow.
    require_result_size(guard, i, size);
    count = times(count, size);
  }
  require(guard, equal(count, elements));
}

static void guard_concat(Guard *guard) {
  int64_t along = mlirIntegerAttrGetValueInt(op_attribute(guard->op, "dim"));
  for (int64_t dimension = 0; dimension < rank_of(result(guard)); dimension++) {
    Term *size = size_of(operand(guard, 0), dimension);
    for (intptr_t i = 1; i < mlirOperationGetNumOperands(guard->op); i++)
      if (dimension == along)
        size = plus(size, size_of(operand(guard, i), dimension));
      else
        require(guard, equal(size, size_of(operand(guard, i), dimension)));
    require_result_size(guard, dimension, size);
  }
}

static void guard_pad(Guard *guard) {
  intptr_t next = 1;
  Term **low = mixed_list(guard, "static_low", &next);
  Term **high = mixed_list(guard, "static_high", &next);
  for (int64_t i = 0; i < rank_of(result(guard)); i++)
    require_result_size(guard, i, plus(size_of(operand(guard, 0), i), plus(low[i], high[i])));
}

const Precondition shaped_preconditions[] = {
    {.ops = "tensor.@(extract|insert)", .apply = require_indices_inside},
    {.ops = "tensor.?(parallel_)insert_slice", .apply = guard_slice},
    {.ops = "@(tensor|memref).dim", .apply = guard_dim},
    {.ops = "memref.@(alloc|alloca|realloc)", .apply = guard_sizes},
    {.ops = "@(tensor.empty|tensor.pad|tensor.generate|bufferization.alloc_tensor|memref.view|"
            "@(tensor|memref).expand_shape)",
     .apply = guard_sizes,
     .kind = RULE_ASSUMED},
    {.ops = "tensor.splat", .apply = guard_splat, .kind = RULE_ASSUMED},
    {.ops = "@(tensor.extract_slice|memref.subview)", .apply = guard_slice, .kind = RULE_ASSUMED},
    {.ops = "@(tensor.*_slice|memref.subview)", .apply = guard_slice_offsets, .kind = RULE_ASSUMED},
    {.ops = "@(tensor|memref).cast", .apply = guard_cast, .kind = RULE_ASSUMED},
    {.ops = "@(tensor|memref).expand_shape", .apply = guard_expand_shape, .kind = RULE_ASSUMED},
    {.ops = "@(tensor|memref).reshape", .apply = guard_reshape, .kind = RULE_ASSUMED},
    {.ops = "tensor.concat", .apply = guard_concat, .kind = RULE_ASSUMED},
    {.ops = "tensor.pad", .apply = guard_pad, .kind = RULE_ASSUMED},
    {.ops = "@(arith.*|math.*|bufferization.materialize_in_destination)",
     .apply = require_same_shapes,
     .kind = RULE_ASSUMED},
    {0}};
