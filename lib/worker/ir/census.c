// The features that steer a lowering are the types ":tensor", ":sparse", ":quant" and ":layout"
// (not strided), ":elementwise" ops on tensors, and ":loop-alloca".
#include "lib/worker/ir/census.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/SparseTensor.h>

#include "lib/support/json.h"
#include "lib/worker/ir/walk.h"

enum { NEST_DEPTH_LIMIT = 8 };

/// The ops of one name.
typedef struct {
  int count;
  bool is_function;
  bool is_scalar_math;
  bool is_alloca;
} Tally;

typedef struct {
  GHashTable *tallies; // By the address of the name.
  GHashTable *types;
  MlirType last_type;
  json_t *nests;
  int total;
  int functions;
  int elementwise;
  int loop_allocas;
} Counter;

static void note_value(Counter *counter, MlirValue value) {
  MlirType type = mlirValueGetType(value);
  if (type.ptr != counter->last_type.ptr)
    g_hash_table_add(counter->types, (gpointer)type.ptr);
  counter->last_type = type;
}

/// A function that is only declared has types that no value shows.
static void note_signature(const Counter *counter, MlirOperation function) {
  MlirAttribute attribute = op_attribute(function, "function_type");
  if (mlirAttributeIsNull(attribute) || !mlirAttributeIsAType(attribute) ||
      !mlirTypeIsAFunction(mlirTypeAttrGetValue(attribute)))
    return;
  MlirType type = mlirTypeAttrGetValue(attribute);
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumInputs(type); i++)
    g_hash_table_add(counter->types, (gpointer)mlirFunctionTypeGetInput(type, i).ptr);
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(type); i++)
    g_hash_table_add(counter->types, (gpointer)mlirFunctionTypeGetResult(type, i).ptr);
}

static Tally *tally_of(const Counter *counter, const char *name) {
  Tally *tally = g_hash_table_lookup(counter->tallies, name);
  if (tally)
    return tally;
  tally = g_new(Tally, 1);
  *tally = (Tally){0, g_str_has_suffix(name, ".func"),
                   g_str_has_prefix(name, "arith.") || g_str_has_prefix(name, "math."),
                   strcmp(name, "memref.alloca") == 0};
  g_hash_table_insert(counter->tallies, (gpointer)name, tally);
  return tally;
}

static bool is_in_loop_body(MlirOperation op) {
  MlirOperation parent = mlirOperationGetParentOperation(op);
  return !mlirOperationIsNull(parent) &&
         g_strv_contains(STRINGS("scf.for", "scf.while", "affine.for"), op_name(parent));
}

/// `path` is the nesting that reaches the op's parent, or null if none does.
static void visit(Counter *counter, MlirOperation op, const char *path, int depth) {
  Tally *tally = tally_of(counter, op_name(op));
  tally->count++;
  counter->total++;
  for (intptr_t i = 0, n = mlirOperationGetNumResults(op); i < n; i++)
    note_value(counter, mlirOperationGetResult(op, i));
  counter->elementwise += tally->is_scalar_math && mlirOperationGetNumOperands(op) &&
                          mlirTypeIsATensor(mlirValueGetType(mlirOperationGetOperand(op, 0)));
  counter->loop_allocas += tally->is_alloca && is_in_loop_body(op);
  if (!mlirOperationGetNumRegions(op))
    return;
  if (tally->is_function)
    note_signature(counter, op);

  g_autofree char *own_path = NULL;
  if (depth == 0) {
    own_path = g_strdup("");
  } else if (path && depth <= NEST_DEPTH_LIMIT && mlirshOperationIsIsolated(op)) {
    own_path = g_strconcat(path, *path ? "/" : "", op_name(op), NULL);
    json_count(counter->nests, own_path, 1);
    counter->functions += !mlirBlockIsNull(op_first_block(op));
  }
  EACH_BLOCK (block, op) {
    for (intptr_t i = 0, n = mlirBlockGetNumArguments(block); i < n; i++)
      note_value(counter, mlirBlockGetArgument(block, i));
    EACH_CHILD_OP (child, block)
      visit(counter, child, own_path, depth + 1);
  }
}

static bool is_strided(MlirType memref) {
  g_autofree int64_t *strides = g_new(int64_t, mlirShapedTypeGetRank(memref) + 1);
  return mlirLogicalResultIsSuccess(
      mlirMemRefTypeGetStridesAndOffset(memref, strides + 1, strides));
}

static void note_type(gpointer handle, gpointer unused G_GNUC_UNUSED, gpointer kinds) {
  MlirType type = {handle};
  if (mlirTypeIsATensor(type))
    json_count(kinds, ":tensor", 1);
  if (mlirTypeIsAMemRef(type) && !is_strided(type))
    json_count(kinds, ":layout", 1);
  MlirAttribute encoding =
      mlirTypeIsARankedTensor(type) ? mlirRankedTensorTypeGetEncoding(type) : (MlirAttribute){NULL};
  if (!mlirAttributeIsNull(encoding) && mlirAttributeIsASparseTensorEncodingAttr(encoding))
    json_count(kinds, ":sparse", 1);
  MlirType element = mlirTypeIsAShaped(type) ? mlirShapedTypeGetElementType(type) : type;
  if (span_is(mlirDialectGetNamespace(mlirTypeGetDialect(element)), "quant"))
    json_count(kinds, ":quant", 1);
}

static void note_count(gpointer name, gpointer tally, gpointer ops) {
  g_autofree char *valid = g_utf8_make_valid(name, -1);
  json_count(ops, valid, ((const Tally *)tally)->count);
}

/// The counts that this process took last, and the IR that they are of.
static struct {
  Census census;
  int functions;
  uint64_t structure;
} counted;

static void count(const Module *module, uint64_t structure) {
  g_autoptr(GHashTable) tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
  Counter counter = {.tallies = tallies, .types = types, .nests = json_object()};
  visit(&counter, module->op, NULL, 0);

  json_t *ops = json_object(), *kinds = json_object();
  g_hash_table_foreach(tallies, note_count, ops);
  g_hash_table_foreach(types, note_type, kinds);
  if (counter.loop_allocas)
    json_count(kinds, ":loop-alloca", counter.loop_allocas);
  if (counter.elementwise)
    json_count(kinds, ":elementwise", counter.elementwise);
  census_clear(&counted.census);
  counted.census = (Census){counter.total, op_name(module->op), ops, counter.nests, kinds};
  counted.functions = counter.functions;
  counted.structure = structure;
}

Census census_take(Module *module) {
  MlirshFingerprint now = mlirshOperationFingerprint(module->op),
                    before = module->measures.fingerprint;
  now.structure ^= module->unseen;
  if (!counted.census.ops || counted.structure != now.structure)
    count(module, now.structure);
  const Census *counts = &counted.census;
  module->measures = (ModuleMeasures){now, counts->total, counted.functions};
  return (Census){counts->total,
                  counts->root,
                  json_incref(counts->ops),
                  json_incref(counts->nests),
                  json_incref(counts->features),
                  .changed = now.structure != before.structure,
                  .relocated = now.locations != before.locations};
}

void census_clear(Census *census) {
  json_decref(census->ops);
  json_decref(census->nests);
  json_decref(census->features);
  g_free((char *)census->invalid);
  g_free((char *)census->cause);
}
