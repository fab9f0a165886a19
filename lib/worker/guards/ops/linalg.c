// The preconditions of linalg ops.
#include "lib/worker/mlir/Linalg.h"
#include "lib/worker/guards/ops/rules.h"

/// The index into one dimension of one operand.
typedef struct {
  MlirAffineExpr expression;
  Term *size;
} Subscript;

typedef struct {
  GArray *subscripts;
  Term **extents; // Of each loop, from the first dimension that it indexes, as in the lowering.
  intptr_t loops;
} Nest;

static Nest nest_of(const Guard *guard) {
  Nest nest = {.subscripts = g_array_new(false, false, sizeof(Subscript))};
  MlirAttribute maps = mlirshLinalgGetIndexingMaps(guard->op);
  for (intptr_t i = 0; !mlirAttributeIsNull(maps) && i < mlirArrayAttrGetNumElements(maps); i++) {
    MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, i));
    nest.loops = mlirAffineMapGetNumDims(map);
    nest.extents = nest.extents ?: g_new0(Term *, nest.loops + 1);
    for (int64_t dimension = 0; dimension < rank_of(operand(guard, i)); dimension++) {
      Subscript subscript = {.expression = mlirAffineMapGetResult(map, dimension),
                             .size = size_of(operand(guard, i), dimension)};
      g_array_append_val(nest.subscripts, subscript);
      if (mlirAffineExprIsADim(subscript.expression)) {
        Term **extent = &nest.extents[mlirAffineDimExprGetPosition(subscript.expression)];
        *extent = *extent ?: subscript.size;
      }
    }
  }
  return nest;
}

/// The first and the last iteration stay inside each operand.
static void guard_iterations(Guard *guard) {
  Nest nest = nest_of(guard);
  Term **first = g_new(Term *, nest.loops + 1), **last = g_new(Term *, nest.loops + 1);
  Term *fits = number(1), *is_empty = number(0);
  for (intptr_t i = 0; i < nest.loops; i++) {
    first[i] = number(0);
    last[i] = minus(nest.extents[i], number(1));
    is_empty = either(is_empty, at_most(nest.extents[i], number(0)));
  }
  for (guint i = 0; i < nest.subscripts->len; i++) {
    Subscript each = g_array_index(nest.subscripts, Subscript, i);
    if (!mlirAffineExprIsADim(each.expression))
      fits = both(fits, below(term_of_affine(each.expression, first, nest.loops), each.size));
    else if (nest.extents[mlirAffineDimExprGetPosition(each.expression)] == each.size)
      continue;
    fits = both(fits, below(term_of_affine(each.expression, last, nest.loops), each.size));
  }
  require(guard, either(fits, is_empty));
}

/// Passes take a loop's extent from any operand, even when another loop is empty.
static void guard_extents(Guard *guard) {
  Nest nest = nest_of(guard);
  for (guint i = 0; nest.extents && i < nest.subscripts->len; i++) {
    Subscript each = g_array_index(nest.subscripts, Subscript, i);
    if (mlirAffineExprIsADim(each.expression))
      require(guard, equal(nest.extents[mlirAffineDimExprGetPosition(each.expression)], each.size));
  }
}

/// Whether an op is a pack that does not pad, or an unpack of one. The definition asks for whole
/// tiles in every unpack, but passes drop padding with it, and rely on that only in this case.
static bool has_whole_tiles(MlirOperation op) {
  if (g_str_has_suffix(op_name(op), ".unpack") &&
      mlirValueIsAOpResult(mlirOperationGetOperand(op, 0)))
    op = mlirOpResultGetOwner(mlirOperationGetOperand(op, 0));
  return g_str_has_suffix(op_name(op), ".pack") &&
         !mlirDenseI32ArrayGetElement(op_attribute(op, "operandSegmentSizes"), 2);
}

static void guard_packing(Guard *guard) {
  bool packs = g_str_has_suffix(op_name(guard->op), ".pack");
  MlirValue plain = operand(guard, !packs), packed = operand(guard, packs);
  bool is_whole = has_whole_tiles(guard->op);
  intptr_t next = 2 + (packs && !is_whole); // After the padding value.
  Term **tiles = mixed_list(guard, "static_inner_tiles", &next);
  int64_t rank = rank_of(plain);
  g_autofree Term **outer = g_new0(Term *, rank + 1);
  for (int64_t i = 0; i < rank; i++)
    outer[i] = size_of(plain, i);
  for (intptr_t i = 0; tiles[i]; i++) {
    int64_t tiled = mlirDenseI64ArrayGetElement(op_attribute(guard->op, "inner_dims_pos"), i);
    require(guard, both(less(number(0), tiles[i]), equal(tiles[i], size_of(packed, rank + i))));
    if (is_whole)
      require(guard, equal(modulo(outer[tiled], tiles[i]), number(0)));
    outer[tiled] = quotient_up(outer[tiled], tiles[i]);
  }
  for (int64_t i = 0; i < rank; i++) {
    int64_t from = list_length(guard, "outer_dims_perm")
                       ? mlirDenseI64ArrayGetElement(op_attribute(guard->op, "outer_dims_perm"), i)
                       : i;
    require(guard, equal(outer[from], size_of(packed, i)));
  }
}

const Precondition linalg_preconditions[] = {
    {.ops = "linalg.*", .apply = guard_iterations},
    {.ops = "linalg.*", .apply = guard_extents, .kind = RULE_ASSUMED},
    {.ops = "linalg.softmax", .apply = require_same_shapes, .kind = RULE_ASSUMED},
    {.ops = "@(linalg|tensor).?(un)pack", .apply = guard_packing, .kind = RULE_ASSUMED},
    {0}};
