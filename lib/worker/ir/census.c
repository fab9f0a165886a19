#include "lib/worker/ir/census.h"

#include <fnmatch.h>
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
} Census;

static void note_value(Census *census, MlirValue value) {
  MlirType type = mlirValueGetType(value);
  if (type.ptr != census->last_type.ptr)
    g_hash_table_add(census->types, (gpointer)type.ptr);
  census->last_type = type;
}

/// A function that is only declared has types that no value shows.
static void note_signature(const Census *census, MlirOperation function) {
  MlirAttribute attribute = op_attribute(function, "function_type");
  if (mlirAttributeIsNull(attribute) || !mlirAttributeIsAType(attribute) ||
      !mlirTypeIsAFunction(mlirTypeAttrGetValue(attribute)))
    return;
  MlirType type = mlirTypeAttrGetValue(attribute);
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumInputs(type); i++)
    g_hash_table_add(census->types, (gpointer)mlirFunctionTypeGetInput(type, i).ptr);
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(type); i++)
    g_hash_table_add(census->types, (gpointer)mlirFunctionTypeGetResult(type, i).ptr);
}

static Tally *tally_of(const Census *census, const char *name) {
  Tally *tally = g_hash_table_lookup(census->tallies, name);
  if (tally)
    return tally;
  tally = g_new(Tally, 1);
  *tally = (Tally){0, g_str_has_suffix(name, ".func"),
                   g_str_has_prefix(name, "arith.") || g_str_has_prefix(name, "math."),
                   strcmp(name, "memref.alloca") == 0};
  g_hash_table_insert(census->tallies, (gpointer)name, tally);
  return tally;
}

static bool is_in_loop_body(MlirOperation op) {
  MlirOperation parent = mlirOperationGetParentOperation(op);
  return !mlirOperationIsNull(parent) &&
         g_strv_contains(STRINGS("scf.for", "scf.while", "affine.for"), op_name(parent));
}

/// `path` is the nesting that reaches the op's parent, or null if none does.
static void visit(Census *census, MlirOperation op, const char *path, int depth) {
  Tally *tally = tally_of(census, op_name(op));
  tally->count++;
  census->total++;
  for (intptr_t i = 0, n = mlirOperationGetNumResults(op); i < n; i++)
    note_value(census, mlirOperationGetResult(op, i));
  census->elementwise += tally->is_scalar_math && mlirOperationGetNumOperands(op) &&
                         mlirTypeIsATensor(mlirValueGetType(mlirOperationGetOperand(op, 0)));
  census->loop_allocas += tally->is_alloca && is_in_loop_body(op);
  if (!mlirOperationGetNumRegions(op))
    return;
  if (tally->is_function)
    note_signature(census, op);

  g_autofree char *own_path = NULL;
  if (depth == 0) {
    own_path = g_strdup("");
  } else if (path && depth <= NEST_DEPTH_LIMIT && mlirshOperationIsIsolated(op)) {
    own_path = g_strconcat(path, *path ? "/" : "", op_name(op), NULL);
    json_count(census->nests, own_path, 1);
    census->functions += !mlirBlockIsNull(op_first_block(op));
  }
  EACH_BLOCK (block, op) {
    for (intptr_t i = 0, n = mlirBlockGetNumArguments(block); i < n; i++)
      note_value(census, mlirBlockGetArgument(block, i));
    EACH_CHILD_OP (child, block)
      visit(census, child, own_path, depth + 1);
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

json_t *census_take(Module *module) {
  g_autoptr(GHashTable) tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
  Census census = {.tallies = tallies, .types = types, .nests = json_object()};
  visit(&census, module->op, NULL, 0);

  json_t *ops = json_object(), *kinds = json_object();
  g_hash_table_foreach(tallies, note_count, ops);
  g_hash_table_foreach(types, note_type, kinds);
  if (census.loop_allocas)
    json_count(kinds, ":loop-alloca", census.loop_allocas);
  if (census.elementwise)
    json_count(kinds, ":elementwise", census.elementwise);
  MlirshFingerprint now = mlirshOperationFingerprint(module->op, census.total),
                    before = module->measures.fingerprint;
  module->measures = (ModuleMeasures){now, census.total, census.functions};
  return json_pack("{si so so so so sb sb}", "total", census.total, "root",
                   json_text(op_name(module->op)), "ops", ops, "nests", census.nests, "features",
                   kinds, "changed", now.structure != before.structure, "relocated",
                   now.locations != before.locations);
}

json_t *census_by_dialect(const json_t *ops) {
  json_t *dialects = json_object(), *count = NULL;
  const char *name = NULL;
  json_object_foreach ((json_t *)ops, name, count) {
    g_autofree char *dialect = g_strndup(name, strcspn(name, "."));
    json_count(dialects, dialect, json_integer_value(count));
  }
  return dialects;
}

json_t *census_difference(const json_t *before, const json_t *after) {
  json_t *difference = json_object(), *count = NULL;
  const char *name = NULL;
  json_object_foreach ((json_t *)after, name, count)
    if (json_integer_value(count) != json_get_int(before, name))
      json_count(difference, name, json_integer_value(count) - json_get_int(before, name));
  json_object_foreach ((json_t *)before, name, count)
    if (!json_object_get(after, name))
      json_count(difference, name, -json_integer_value(count));
  return difference;
}

int census_count(const json_t *ops, const char *glob) {
  int total = 0;
  json_t *count = NULL;
  const char *name = NULL;
  json_object_foreach ((json_t *)ops, name, count)
    if (fnmatch(glob, name, 0) == 0)
      total += (int)json_integer_value(count);
  return total;
}
