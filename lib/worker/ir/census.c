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
  bool is_scalar_math, is_alloca, is_loop;
} Tally;

/// An op around the one that is being counted.
typedef struct {
  const Tally *tally;
  char *path; // The nesting that reaches it, or null if none does.
} Level;

struct OpCounter {
  GHashTable *tallies; // By the address of the name.
  GHashTable *types;
  MlirType last_type;
  GArray *levels;
  const char *root;
  json_t *nests;
  int total;
  int functions;
  Features features;
};

static void level_clear(gpointer level) {
  g_free(((Level *)level)->path);
}

static Tally *tally_of(const OpCounter *counter, const char *name) {
  Tally *tally = g_hash_table_lookup(counter->tallies, name);
  if (tally)
    return tally;
  tally = g_new(Tally, 1);
  *tally =
      (Tally){.is_scalar_math = g_str_has_prefix(name, "arith.") || g_str_has_prefix(name, "math."),
              .is_alloca = strcmp(name, "memref.alloca") == 0,
              .is_loop = g_strv_contains(STRINGS("scf.for", "scf.while", "affine.for"), name)};
  g_hash_table_insert(counter->tallies, (gpointer)name, tally);
  return tally;
}

void census_add_op(OpCounter *counter, OpFacts op) {
  Tally *tally = tally_of(counter, op.name);
  tally->count++;
  counter->total++;
  Level parent = op.depth ? g_array_index(counter->levels, Level, op.depth - 1) : (Level){0},
        own = {tally};
  counter->features.count[FEATURE_ELEMENTWISE] +=
      tally->is_scalar_math && op.first_operand.ptr && mlirTypeIsATensor(op.first_operand);
  counter->features.count[FEATURE_LOOP_ALLOCA] +=
      tally->is_alloca && op.depth && parent.tally->is_loop;
  if (!op.depth) {
    counter->root = op.name;
    own.path = g_strdup("");
  } else if (parent.path && op.depth <= NEST_DEPTH_LIMIT && op.is_isolated) {
    own.path = g_strconcat(parent.path, *parent.path ? "/" : "", op.name, NULL);
    json_count(counter->nests, own.path, 1);
    counter->functions += op.has_body;
  }
  if (op.has_body)
    g_array_append_val(g_array_set_size(counter->levels, op.depth), own);
  else
    level_clear(&own);
}

void census_add_type(OpCounter *counter, MlirType type) {
  if (type.ptr != counter->last_type.ptr)
    g_hash_table_add(counter->types, (gpointer)type.ptr);
  counter->last_type = type;
}

/// A function that is only declared has types that no value shows.
static void add_signature(OpCounter *counter, MlirOperation function) {
  MlirAttribute attribute = op_attribute(function, "function_type");
  if (mlirAttributeIsNull(attribute) || !mlirAttributeIsAType(attribute) ||
      !mlirTypeIsAFunction(mlirTypeAttrGetValue(attribute)))
    return;
  MlirType type = mlirTypeAttrGetValue(attribute);
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumInputs(type); i++)
    census_add_type(counter, mlirFunctionTypeGetInput(type, i));
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(type); i++)
    census_add_type(counter, mlirFunctionTypeGetResult(type, i));
}

static void visit(OpCounter *counter, MlirOperation op, int depth) {
  bool has_regions = mlirOperationGetNumRegions(op);
  OpFacts facts = {.name = op_name(op),
                   .depth = depth,
                   .is_isolated = has_regions && mlirshOperationIsIsolated(op),
                   .has_body = has_regions && !mlirBlockIsNull(op_first_block(op))};
  // A faulty pass may have left a null operand, which the verifier is yet to see.
  if (mlirOperationGetNumOperands(op) && !mlirValueIsNull(mlirOperationGetOperand(op, 0)))
    facts.first_operand = mlirValueGetType(mlirOperationGetOperand(op, 0));
  census_add_op(counter, facts);
  for (intptr_t i = 0, n = mlirOperationGetNumResults(op); i < n; i++)
    census_add_type(counter, mlirValueGetType(mlirOperationGetResult(op, i)));
  if (!has_regions)
    return;
  if (g_str_has_suffix(facts.name, ".func"))
    add_signature(counter, op);
  EACH_BLOCK (block, op) {
    for (intptr_t i = 0, n = mlirBlockGetNumArguments(block); i < n; i++)
      census_add_type(counter, mlirValueGetType(mlirBlockGetArgument(block, i)));
    EACH_CHILD_OP (child, block)
      visit(counter, child, depth + 1);
  }
}

void census_survey_here(Module *module, OpCounter *counter) {
  visit(counter, module->op, 0);
}

static bool is_strided(MlirType memref) {
  g_autofree int64_t *strides = g_new(int64_t, mlirShapedTypeGetRank(memref) + 1);
  return mlirLogicalResultIsSuccess(
      mlirMemRefTypeGetStridesAndOffset(memref, strides + 1, strides));
}

static void note_type(gpointer handle, gpointer unused G_GNUC_UNUSED, gpointer features) {
  MlirType type = {handle};
  int *count = ((Features *)features)->count;
  count[FEATURE_TENSOR] += mlirTypeIsATensor(type);
  count[FEATURE_LAYOUT] += mlirTypeIsAMemRef(type) && !is_strided(type);
  MlirAttribute encoding =
      mlirTypeIsARankedTensor(type) ? mlirRankedTensorTypeGetEncoding(type) : (MlirAttribute){NULL};
  count[FEATURE_SPARSE] +=
      !mlirAttributeIsNull(encoding) && mlirAttributeIsASparseTensorEncodingAttr(encoding);
  MlirType element = mlirTypeIsAShaped(type) ? mlirShapedTypeGetElementType(type) : type;
  count[FEATURE_QUANT] += span_is(mlirDialectGetNamespace(mlirTypeGetDialect(element)), "quant");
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

static void count(Module *module, uint64_t structure) {
  g_autoptr(GHashTable) tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) levels = g_array_new(false, false, sizeof(Level));
  g_array_set_clear_func(levels, level_clear);
  OpCounter counter = {
      .tallies = tallies, .types = types, .levels = levels, .nests = json_object()};
  module->access->survey(module, &counter);

  json_t *ops = json_object();
  g_hash_table_foreach(tallies, note_count, ops);
  g_hash_table_foreach(types, note_type, &counter.features);
  census_clear(&counted.census);
  counted.census = (Census){.total = counter.total,
                            .root = counter.root,
                            .ops = ops,
                            .nests = counter.nests,
                            .features = counter.features};
  counted.functions = counter.functions;
  counted.structure = structure;
}

Census census_take(Module *module) {
  MlirshFingerprint now = module->access->fingerprint(module, WHOLE_IR),
                    before = module->measures.fingerprint;
  if (!counted.census.ops || counted.structure != now.structure)
    count(module, now.structure);
  const Census *counts = &counted.census;
  module->measures = (ModuleMeasures){now, counts->total, counted.functions};
  return (Census){.total = counts->total,
                  .root = counts->root,
                  .ops = json_incref(counts->ops),
                  .nests = json_incref(counts->nests),
                  .features = counts->features,
                  .changed = now.structure != before.structure,
                  .relocated = now.locations != before.locations};
}

void census_clear(Census *census) {
  json_decref(census->ops);
  json_decref(census->nests);
  g_free((char *)census->invalid);
  g_free((char *)census->cause);
}
