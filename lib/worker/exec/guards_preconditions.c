// Assertions of what ops require of their operands, where generate-runtime-verification has none.
#include <fnmatch.h>
#include <mlir-c/AffineExpr.h>
#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/Versions.h"

/// The predicates of arith.cmpi.
typedef enum { EQUAL = 0, LESS = 2, AT_MOST = 3, UNSIGNED_LESS = 6 } Predicate;

// Each of these helpers adds its ops before `at`, with that op's location.

static MlirValue build(MlirOperation at, const char *name, MlirType type, const MlirValue *operands,
                       int count, const char *key, MlirAttribute attribute) {
  MlirOperationState state = mlirOperationStateGet(span_of(name), mlirOperationGetLocation(at));
  mlirOperationStateAddOperands(&state, count, operands);
  mlirOperationStateAddResults(&state, !mlirTypeIsNull(type), &type);
  if (key) {
    MlirIdentifier identifier = mlirIdentifierGet(mlirOperationGetContext(at), span_of(key));
    mlirOperationStateAddAttributes(&state, 1, &(MlirNamedAttribute){identifier, attribute});
  }
  MlirOperation op = mlirOperationCreate(&state);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(at), at, op);
  return mlirTypeIsNull(type) ? (MlirValue){NULL} : mlirOperationGetResult(op, 0);
}

static MlirValue constant_of(MlirOperation at, MlirType type, int64_t number) {
  return build(at, "arith.constant", type, NULL, 0, "value", mlirIntegerAttrGet(type, number));
}

static MlirValue constant(MlirOperation at, int64_t number) {
  return constant_of(at, mlirIndexTypeGet(mlirOperationGetContext(at)), number);
}

static MlirValue binary(MlirOperation at, const char *name, MlirValue left, MlirValue right) {
  return build(at, name, mlirValueGetType(right), (MlirValue[]){left, right}, 2, NULL,
               mlirAttributeGetNull());
}

static MlirValue size_of(MlirOperation at, MlirValue shaped, int64_t dimension) {
  MlirType type = mlirValueGetType(shaped);
  if (!mlirShapedTypeIsDynamicDim(type, dimension))
    return constant(at, mlirShapedTypeGetDimSize(type, dimension));
  return binary(at, mlirTypeIsATensor(type) ? "tensor.dim" : "memref.dim", shaped,
                constant(at, dimension));
}

static MlirValue compare(MlirOperation at, MlirValue left, Predicate predicate, MlirValue right) {
  MlirContext context = mlirOperationGetContext(at);
  return build(at, "arith.cmpi", mlirIntegerTypeGet(context, 1), (MlirValue[]){left, right}, 2,
               "predicate", mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), predicate));
}

static void require_that(MlirOperation at, MlirValue condition, const char *message) {
  build(at, "cf.assert", (MlirType){NULL}, &condition, 1, "msg",
        mlirStringAttrGet(mlirOperationGetContext(at), span_of(message)));
}

static void require(MlirOperation at, MlirValue left, Predicate predicate, MlirValue right) {
  require_that(at, compare(at, left, predicate, right), "its sizes and indices must fit");
}

static MlirValue operand(MlirOperation op, intptr_t index) {
  return mlirOperationGetOperand(op, index);
}

static int64_t rank_of(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  return mlirTypeIsAShaped(type) && mlirShapedTypeHasRank(type) ? mlirShapedTypeGetRank(type) : 0;
}

static bool is_constant(MlirValue value) {
  return mlirValueIsAOpResult(value) &&
         strcmp(op_name(mlirOpResultGetOwner(value)), "arith.constant") == 0;
}

static bool is_static(MlirValue shaped, int64_t dimension) {
  return !mlirShapedTypeIsDynamicDim(mlirValueGetType(shaped), dimension);
}

/// The next entry of a list whose dynamic entries are operands, from `*next` on.
static MlirValue mixed_entry(MlirOperation op, const char *list, int64_t index, intptr_t *next) {
  int64_t entry = mlirDenseI64ArrayGetElement(op_attribute(op, list), index);
  return mlirShapedTypeIsDynamicSize(entry) ? operand(op, (*next)++) : constant(op, entry);
}

static void require_progress(MlirOperation at, MlirValue from, Predicate less, MlirValue step) {
  require_that(at, compare(at, from, less, binary(at, "arith.addi", from, step)),
               "its step must be positive, and its counter must not overflow");
}

static void guard_for(MlirOperation op) {
  MlirValue step = operand(op, 2);
  MlirType type = mlirValueGetType(step);
  Predicate less = mlirAttributeIsNull(op_attribute(op, "unsignedCmp")) ? LESS : UNSIGNED_LESS;
  if (is_constant(step) && mlirTypeIsAIndex(type) &&
      mlirIntegerAttrGetValueInt(op_attribute(mlirOpResultGetOwner(step), "value")) > 0)
    return; // Such a loop runs for too long if its counter overflows.
  require_progress(op, constant_of(op, type, 0), less, step);
  MlirBlock body = op_first_block(op);
  MlirOperation end = mlirBlockGetTerminator(body);
  mlirOperationSetLocation(end, mlirOperationGetLocation(op));
  require_progress(end, mlirBlockGetArgument(body, 0), less, step);
}

static void guard_parallel(MlirOperation op) {
  intptr_t loops = mlirBlockGetNumArguments(op_first_block(op));
  for (intptr_t i = 2 * loops; i < 3 * loops; i++)
    if (!is_constant(operand(op, i)))
      require_progress(op, constant(op, 0), LESS, operand(op, i));
}

static void guard_sizes(MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    if (mlirTypeIsAIndex(mlirValueGetType(operand(op, i))))
      require(op, constant(op, 0), AT_MOST, operand(op, i));
}

static void guard_slice(MlirOperation op) {
  bool inserts = strcmp(op_name(op), "tensor.insert_slice") == 0;
  MlirValue source = operand(op, 0), whole = operand(op, inserts);
  intptr_t tensors = 1 + inserts;
  int64_t rank = rank_of(whole);
  if (mlirOperationGetNumOperands(op) == tensors &&
      mlirShapedTypeHasStaticShape(mlirValueGetType(whole)))
    return;
  MlirAttribute counts = op_attribute(op, "operandSegmentSizes");
  intptr_t offsets = tensors, sizes = offsets + mlirDenseI32ArrayGetElement(counts, tensors);
  intptr_t strides = sizes + mlirDenseI32ArrayGetElement(counts, tensors + 1);
  for (int64_t i = 0; i < rank; i++) {
    MlirValue first = mixed_entry(op, "static_offsets", i, &offsets);
    MlirValue size = mixed_entry(op, "static_sizes", i, &sizes);
    MlirValue stride = mixed_entry(op, "static_strides", i, &strides);
    MlirValue steps = binary(op, "arith.subi", size, constant(op, 1)), end = size_of(op, whole, i);
    MlirValue last = binary(op, "arith.addi", first, binary(op, "arith.muli", steps, stride));
    MlirValue fits = binary(op, "arith.andi", compare(op, first, UNSIGNED_LESS, end),
                            compare(op, last, UNSIGNED_LESS, end));
    require_that(op, binary(op, "arith.ori", fits, compare(op, size, EQUAL, constant(op, 0))),
                 "its slice must fit");
    if (inserts && rank_of(source) == rank)
      require(op, size, EQUAL, size_of(op, source, i));
  }
}

static void guard_expand_shape(MlirOperation op) {
  MlirAttribute groups = op_attribute(op, "reassociation");
  intptr_t next = 1;
  int64_t dimension = 0;
  for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(groups); i++) {
    MlirValue product = constant(op, 1);
    for (intptr_t left = mlirArrayAttrGetNumElements(mlirArrayAttrGetElement(groups, i)); left;
         left--)
      product = binary(op, "arith.muli", product,
                       mixed_entry(op, "static_output_shape", dimension++, &next));
    require(op, product, EQUAL, size_of(op, operand(op, 0), i));
  }
}

static void require_same_size(MlirOperation op, MlirValue a, int64_t in_a, MlirValue b,
                              int64_t in_b) {
  if (!is_static(a, in_a) || !is_static(b, in_b))
    require(op, size_of(op, a, in_a), EQUAL, size_of(op, b, in_b));
}

static void guard_concat(MlirOperation op) {
  int64_t along = mlirIntegerAttrGetValueInt(op_attribute(op, "dim"));
  for (intptr_t i = 1; i < mlirOperationGetNumOperands(op); i++)
    for (int64_t dimension = 0; dimension < rank_of(operand(op, 0)); dimension++)
      if (dimension != along)
        require_same_size(op, operand(op, 0), dimension, operand(op, i), dimension);
}

static void guard_cast(MlirOperation op) {
  MlirValue source = operand(op, 0), result = mlirOperationGetResult(op, 0);
  for (int64_t i = 0; i < MIN(rank_of(source), rank_of(result)); i++)
    if (is_static(result, i))
      require_same_size(op, source, i, result, i);
}

/// MLIR checks nothing when one loop is empty, yet passes rely on the sizes agreeing then too.
static void guard_linalg(MlirOperation op) {
  MlirAttribute maps = op_attribute(op, "indexing_maps");
  if (mlirAttributeIsNull(maps))
    maps = op_attribute(op, "linalg.memoized_indexing_maps");
  if (mlirAttributeIsNull(maps) ||
      mlirArrayAttrGetNumElements(maps) != mlirOperationGetNumOperands(op))
    return;
  g_autofree struct {
    MlirValue shaped;
    int64_t dimension;
  } *loops = NULL;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
    MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, i));
    loops = loops ?: g_malloc0_n(mlirAffineMapGetNumDims(map) + 1, sizeof *loops);
    for (int64_t dimension = 0; dimension < mlirAffineMapGetNumResults(map); dimension++) {
      MlirAffineExpr index = mlirAffineMapGetResult(map, dimension);
      if (!mlirAffineExprIsADim(index))
        continue;
      intptr_t loop = mlirAffineDimExprGetPosition(index);
      if (!mlirValueIsNull(loops[loop].shaped))
        require_same_size(op, loops[loop].shaped, loops[loop].dimension, operand(op, i), dimension);
      loops[loop].shaped = operand(op, i);
      loops[loop].dimension = dimension;
    }
  }
}

/// These linalg ops keep no indexing maps.
static void guard_elementwise(MlirOperation op) {
  MlirValue output = operand(op, mlirOperationGetNumOperands(op) - 1);
  for (intptr_t i = 0; i + 1 < mlirOperationGetNumOperands(op); i++)
    for (int64_t dimension = 0; dimension < rank_of(operand(op, i)); dimension++)
      require_same_size(op, operand(op, i), dimension, output, dimension);
}

/// A vector.load or vector.store may run on into the next row, but must start inside.
static void guard_access(MlirOperation op) {
  intptr_t base = fnmatch("*.@(store|insert)", op_name(op), FNM_EXTMATCH) == 0;
  for (int64_t i = 0; i < rank_of(operand(op, base)); i++)
    require(op, operand(op, base + 1 + i), UNSIGNED_LESS, size_of(op, operand(op, base), i));
}

/// How many elements from its index on a transfer promises to find in a dimension.
static int64_t promised_length(MlirOperation op, MlirType vector, int64_t dimension) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(op_attribute(op, "permutation_map"));
  for (intptr_t i = 0; i < mlirAffineMapGetNumResults(map); i++) {
    MlirAffineExpr index = mlirAffineMapGetResult(map, i);
    if (mlirAffineExprIsADim(index) && mlirAffineDimExprGetPosition(index) == dimension)
      return mlirBoolAttrGetValue(mlirArrayAttrGetElement(op_attribute(op, "in_bounds"), i))
                 ? mlirShapedTypeGetDimSize(vector, i)
                 : 0;
  }
  return 1;
}

static void guard_transfer(MlirOperation op) {
  bool writes = strcmp(op_name(op), "vector.transfer_write") == 0;
  MlirValue shaped = operand(op, writes);
  MlirType vector = mlirValueGetType(writes ? operand(op, 0) : mlirOperationGetResult(op, 0));
  bool has_mask = mlirOperationGetNumOperands(op) > rank_of(shaped) + 2;
  for (int64_t i = 0; !has_mask && i < rank_of(shaped); i++) {
    MlirValue index = operand(op, writes + 1 + i);
    int64_t length = promised_length(op, vector, i);
    require(op, constant(op, 0), AT_MOST, index);
    if (length)
      require(op, index, AT_MOST,
              binary(op, "arith.subi", size_of(op, shaped, i), constant(op, length)));
  }
}

HANDLE_QUERY(assert_preconditions) {
  static const struct {
    const char *ops;
    void (*guard)(MlirOperation);
    bool is_needless;
  } guards[] = {{"scf.for", guard_for},
                {"scf.parallel", guard_parallel},
                {"memref.alloc?(a)", guard_sizes},
                {"tensor.@(empty|pad|generate)", guard_sizes},
                {"tensor.insert_slice", guard_slice},
                {"@(tensor|memref).expand_shape", guard_expand_shape},
                {"tensor.extract_slice", guard_slice, MLIRSH_MLIR_GUARDS_TENSORS},
                {"tensor.@(extract|insert)", guard_access, MLIRSH_MLIR_GUARDS_TENSORS},
                {"tensor.cast", guard_cast, MLIRSH_MLIR_GUARDS_TENSORS},
                {"tensor.concat", guard_concat},
                {"linalg.*", guard_linalg},
                {"linalg.@(copy|map|softmax|select|add|sub|mul|div*|max|min|powf|exp|log|abs|ceil|"
                 "floor|negf|reciprocal|round|sqrt|rsqrt|square|tanh|erf)",
                 guard_elementwise},
                {"vector.@(load|store)", guard_access},
                {"vector.transfer_@(read|write)", guard_transfer}};
  EACH_STRING (dialect, STRINGS("arith", "cf"))
    mlirContextGetOrLoadDialect(module->context, span_of(dialect));
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 1; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    if (strcmp(op_name(mlirOperationGetParentOperation(op)), "vector.mask") == 0)
      continue; // It holds only one op.
    for (size_t j = 0; j < G_N_ELEMENTS(guards); j++)
      if (!guards[j].is_needless && fnmatch(guards[j].ops, op_name(op), FNM_EXTMATCH) == 0)
        guards[j].guard(op);
  }
  return module_write_bytecode(module, out, error);
}
