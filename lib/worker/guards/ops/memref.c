// The preconditions of the memref ops that have no counterpart on tensors.
#include "lib/worker/guards/ops/rules.h"

/// The offset and then the strides that a memref's type states, or null if it is not strided.
static int64_t *stated_layout(MlirValue memref) {
  if (!has_rank(memref))
    return NULL;
  g_autofree int64_t *layout = g_new(int64_t, rank_of(memref) + 2);
  return mlirLogicalResultIsSuccess(
             mlirMemRefTypeGetStridesAndOffset(mlirValueGetType(memref), layout + 1, layout))
             ? g_steal_pointer(&layout)
             : NULL;
}

/// An entry of that list, as it is when the program runs.
static Term *layout_entry(const Guard *guard, MlirValue memref, const int64_t *stated,
                          int64_t entry) {
  if (!mlirShapedTypeIsDynamicStrideOrOffset(stated[entry]))
    return number(stated[entry]);
  MlirOperation parts = op_add(guard->at, (NewOp){.name = "memref.extract_strided_metadata",
                                                  .infers_types = true,
                                                  .operands = &memref,
                                                  .count = 1});
  return term_of(mlirOperationGetResult(parts, 1 + (entry ? rank_of(memref) + entry : 0)));
}

/// An unranked memref as one of the rank of `like`, with nothing else static.
static MlirValue with_rank(const Guard *guard, MlirValue memref, MlirValue like) {
  MlirType type = mlirValueGetType(like);
  int64_t rank = rank_of(like), dynamic = mlirShapedTypeGetDynamicSize();
  g_autofree int64_t *unknown = g_new(int64_t, rank + 1);
  for (int64_t i = 0; i < rank; i++)
    unknown[i] = dynamic;
  MlirAttribute layout = mlirStridedLayoutAttrGet(mlirTypeGetContext(type), dynamic, rank, unknown);
  MlirType loose = mlirMemRefTypeGet(mlirShapedTypeGetElementType(type), rank, unknown, layout,
                                     mlirMemRefTypeGetMemorySpace(type));
  return value_add(guard->at,
                   (NewOp){.name = "memref.cast", .type = loose, .operands = &memref, .count = 1});
}

static void guard_cast_layout(Guard *guard) {
  g_autofree int64_t *wanted = stated_layout(result(guard));
  if (!wanted)
    return;
  MlirValue source = operand(guard, 0);
  if (!has_rank(source))
    source = with_rank(guard, source, result(guard));
  g_autofree int64_t *stated = stated_layout(source);
  for (int64_t i = 0; stated && i <= rank_of(source); i++)
    if (!mlirShapedTypeIsDynamicStrideOrOffset(wanted[i]))
      require(guard, either(equal(layout_entry(guard, source, stated, i), number(wanted[i])),
                            i ? at_most(size_of(source, i - 1), number(1)) : number(0)));
}

/// The dimensions of a group must follow each other in memory. The innermost that is not
/// statically 1 gives its stride to the result.
static void guard_collapse_shape(Guard *guard) {
  MlirValue source = operand(guard, 0);
  g_autofree int64_t *stated = stated_layout(source);
  if (!stated || !mlirAttributeIsAStridedLayout(mlirMemRefTypeGetLayout(mlirValueGetType(source))))
    return;
  MlirAttribute groups = op_attribute(guard->op, "reassociation");
  Term *is_contiguous = number(1);
  int64_t dimension = rank_of(source);
  for (intptr_t i = mlirArrayAttrGetNumElements(groups); i-- > 0;) {
    Term *span = NULL;
    for (intptr_t left = mlirArrayAttrGetNumElements(mlirArrayAttrGetElement(groups, i)); left;
         left--) {
      Term *stride = layout_entry(guard, source, stated, dimension--);
      Term *size = size_of(source, dimension), *is_unit = equal(size, number(1));
      if (span)
        is_contiguous = both(is_contiguous, either(is_unit, equal(stride, span)));
      if (!term_always_holds(is_unit))
        span = times(span ?: stride, size);
    }
  }
  require(guard, either(is_contiguous, equal(element_count(source), number(0))));
}

/// A lower bound, which is exact for the usual integers and floats.
static int64_t element_bytes(MlirValue memref) {
  MlirType type = mlirShapedTypeGetElementType(mlirValueGetType(memref));
  return mlirTypeIsAInteger(type) ? mlirIntegerTypeGetWidth(type) / 8
         : mlirTypeIsAFloat(type) ? mlirFloatTypeGetWidth(type) / 8
                                  : 0;
}

static void guard_view(Guard *guard) {
  Term **operands = operand_terms(guard, 1), *shift = *operands++;
  Term *bytes = number(element_bytes(result(guard)));
  for (int64_t i = 0; i < rank_of(result(guard)); i++)
    bytes = times(bytes, mlirShapedTypeIsDynamicDim(mlirValueGetType(result(guard)), i)
                             ? *operands++
                             : size_of(result(guard), i));
  require(guard, at_most(bytes, minus(size_of(operand(guard, 0), 0), shift)));
}

static void guard_reinterpret_cast(Guard *guard) {
  intptr_t next = 1;
  mixed_list(guard, "static_offsets", &next);
  for (Term **size = mixed_list(guard, "static_sizes", &next); *size; size++)
    require(guard, at_most(number(0), *size));
}

static void guard_alignment(Guard *guard) {
  MlirValue memref = operand(guard, 0);
  Term *address =
      term_of(value_add(guard->at, (NewOp){.name = "memref.extract_aligned_pointer_as_index",
                                           .type = index_type(guard),
                                           .operands = &memref,
                                           .count = 1}));
  g_autofree int64_t *stated = stated_layout(memref);
  if (stated)
    address =
        plus(address, times(layout_entry(guard, memref, stated, 0), number(element_bytes(memref))));
  int64_t alignment = mlirIntegerAttrGetValueInt(op_attribute(guard->op, "alignment"));
  require(guard, equal(modulo(address, number(alignment)), number(0)));
}

const Precondition memref_preconditions[] = {
    {.ops = "memref.@(load|store|?(generic_)atomic_rmw)", .apply = require_indices_inside},
    {.ops = "memref.copy", .apply = require_same_shapes},
    {.ops = "memref.cast", .apply = guard_cast_layout, .kind = RULE_ASSUMED},
    {.ops = "memref.view", .apply = guard_view, .kind = RULE_ASSUMED},
    {.ops = "memref.reinterpret_cast", .apply = guard_reinterpret_cast, .kind = RULE_ASSUMED},
    {.ops = "memref.collapse_shape",
     .apply = guard_collapse_shape,
     .kind = RULE_ASSUMED,
     .message = "the dimensions that it collapses must be contiguous"},
    {.ops = "memref.assume_alignment",
     .apply = guard_alignment,
     .kind = RULE_ASSUMED,
     .message = "its memref must be aligned"},
    {0}};
