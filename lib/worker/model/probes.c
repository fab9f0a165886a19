#include "lib/worker/model/probes.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/ir/build.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/jit/host_calls.h"
#include "lib/worker/model/parts.h"

static GPtrArray *probes;
static GHashTable *outputs; // By function.
static void (*hear)(Probe *, void *);
static void *hearer;

const GPtrArray *probes_all(void) {
  return probes;
}

const GPtrArray *probes_of_outputs(const char *function) {
  return g_hash_table_lookup(outputs, function);
}

void probes_listen(void (*listener)(Probe *probe, void *data), void *data) {
  hear = listener;
  hearer = data;
}

static void pass_probe(void *data, int64_t *const descriptors[HOST_CALL_LIMIT]) {
  Probe *probe = data;
  probe->passed.words = descriptors[0];
  if (hear)
    hear(probe, hearer);
  probe->turns++;
}

// ---- What an op computes

static bool is_view(MlirValue value) {
  return mlirValueIsAOpResult(value) && op_is(value_owner(value), VIEW_OPS);
}

static MlirValue buffer_behind(MlirValue value) {
  while (is_view(value))
    value = mlirOperationGetOperand(value_owner(value), 0);
  return value;
}

static bool has_value(const GArray *values, MlirValue value) {
  for (guint i = 0; i < values->len; i++)
    if (mlirValueEqual(g_array_index(values, MlirValue, i), value))
      return true;
  return false;
}

/// The operands from this one on are those that it writes, if they are memrefs.
static intptr_t first_written(MlirOperation op) {
  intptr_t count = mlirOperationGetNumOperands(op);
  if (g_str_has_prefix(op_name(op), "linalg.") && !mlirBlockIsNull(op_first_block(op)))
    return count - mlirOperationGetNumOperands(mlirBlockGetTerminator(op_first_block(op)));
  return op_is(op, "@(*.*store|*.copy|vector.transfer_write|linalg.*pack|linalg.softmax)") ? 1
                                                                                           : count;
}

/// Its results, and then those of its `inputs` that are memrefs and that it writes.
static GArray *values_of(MlirOperation op, const GArray *inputs) {
  GArray *values = g_array_new(false, false, sizeof(MlirValue));
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    g_array_append_vals(values, (MlirValue[]){mlirOperationGetResult(op, i)}, 1);
  g_autoptr(GPtrArray) inside = op_list(op);
  for (guint i = 0; i < inside->len; i++)
    for (intptr_t k = first_written(op_at(inside, i));
         k < mlirOperationGetNumOperands(op_at(inside, i)); k++) {
      MlirValue buffer = mlirOperationGetOperand(op_at(inside, i), k);
      while (!has_value(inputs, buffer) && is_view(buffer))
        buffer = mlirOperationGetOperand(value_owner(buffer), 0);
      if (mlirTypeIsAMemRef(mlirValueGetType(buffer)) && has_value(inputs, buffer) &&
          !has_value(values, buffer))
        g_array_append_val(values, buffer);
    }
  return values;
}

/// Null if the value has a type that cannot be passed.
static Probe *add_probe(MlirOperation module, MlirOperation op, MlirValue value, Seen seen) {
  Probe probe = {seen, .latest = -1};
  MlirType type = mlirValueGetType(value);
  MlirOperation at = mlirOperationGetNextInBlock(op);
  if (mlirOperationIsNull(at) || !value_init(&probe.value, type, &(GError *){NULL}))
    return NULL;
  probe.seen.type = type_text(type);
  probe.seen.location = location_text(mlirOperationGetLocation(op));
  MlirValue buffer = value;
  if (probe.value.rank < 0) {
    type = mlirMemRefTypeContiguousGet(type, 0, NULL, (MlirAttribute){NULL});
    buffer = value_add(at, (NewOp){.name = "memref.alloc", .type = type});
    op_add(at,
           (NewOp){.name = "memref.store", .operands = (MlirValue[]){value, buffer}, .count = 2});
  }
  value_init(&probe.passed, type, NULL);
  Probe *added = g_memdup2(&probe, sizeof probe);
  host_call_add(module, at, pass_probe, added, &buffer, 1);
  if (probe.value.rank < 0)
    op_add(at, (NewOp){.name = "memref.dealloc", .operands = &buffer, .count = 1});
  g_ptr_array_add(probes, added);
  return added;
}

// ---- The step

typedef struct {
  MlirOperation op;
  int index, origin;
  GArray *inputs, *values;
} Subject;

static bool computes(MlirOperation op) {
  return !op_is(op,
                "@(*.constant|tosa.const*|tensor.empty|*.alloc*|memref.get_global|" VIEW_OPS ")");
}

/// In the order in which they run. Of several with one origin, only the last keeps it.
static GArray *choose_ops(MlirOperation module, const ProbeOrder *order) {
  GArray *chosen = g_array_new(false, false, sizeof(Subject));
  g_autoptr(GPtrArray) ops = op_list(module);
  g_autoptr(GHashTable) inside = g_hash_table_new(NULL, NULL); // A chosen op, and those in it.
  g_autoptr(GHashTable) last = g_hash_table_new(NULL, NULL);   // By origin, from 1.
  for (int i = 1; i < MIN((int)ops->len, order->origins.count); i++) {
    Subject subject = {op_at(ops, i), i, order->origins.at[i]};
    MlirOperation parent = mlirOperationGetParentOperation(subject.op);
    bool is_inside = g_hash_table_contains(inside, parent.ptr);
    bool is_wanted =
        order->is_single ? subject.origin >= 0 : op_is(parent, "func.func") && computes(subject.op);
    if (is_inside || is_wanted)
      g_hash_table_add(inside, subject.op.ptr);
    if (is_inside || !is_wanted)
      continue;
    subject.inputs = op_inputs(subject.op);
    subject.values = values_of(subject.op, subject.inputs);
    guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(last, GINT_TO_POINTER(subject.origin)));
    g_array_append_val(chosen, subject);
    if (!subject.values->len)
      continue;
    if (earlier)
      g_array_index(chosen, Subject, earlier - 1).origin = -1;
    g_hash_table_insert(last, GINT_TO_POINTER(subject.origin), GUINT_TO_POINTER(chosen->len));
  }
  return chosen;
}

static void add_source(GPtrArray *sources, GHashTable *makers, MlirValue value) {
  Probe *maker = g_hash_table_lookup(makers, buffer_behind(value).ptr);
  if (maker)
    g_ptr_array_add(sources, maker);
}

static void note_outputs(MlirOperation function, GHashTable *makers, GPtrArray *returned) {
  MlirBlock entry = op_first_block(function);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(entry); i++)
    add_source(returned, makers, mlirBlockGetArgument(entry, i));
  g_hash_table_insert(outputs, g_strdup(op_symbol(function)), returned);
}

HANDLE_QUERY(add_probes) {
  probes = g_ptr_array_new();
  outputs = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GArray) chosen = choose_ops(module->op, request);
  g_autoptr(GHashTable) makers = g_hash_table_new(NULL, NULL); // The last Probe of each value.
  for (guint i = 0; i < chosen->len; i++) {
    Subject each = g_array_index(chosen, Subject, i);
    GPtrArray *sources = g_ptr_array_new();
    for (guint k = 0; k < each.inputs->len; k++)
      add_source(sources, makers, g_array_index(each.inputs, MlirValue, k));
    if (op_is(each.op, "func.return"))
      note_outputs(mlirOperationGetParentOperation(each.op), makers, sources);
    bool only_moves =
        op_is(each.op, "@(tensor.@(*_shape|cast|*_slice|pad)|*.copy|linalg.fill|bufferization.*)");
    // Each goes straight after the op, so the last comes first.
    for (guint k = request->is_single && each.origin < 0 ? 0 : each.values->len; k-- > 0;) {
      MlirValue value = g_array_index(each.values, MlirValue, k);
      Probe *probe = add_probe(
          module->op, each.op, value,
          (Seen){
              .op = each.index, .origin = each.origin, .result = (int)k, .only_moves = only_moves});
      if (!probe)
        continue;
      probe->sources = sources;
      if (op_is(each.op, "func.call"))
        probe->callee = span_intern(mlirFlatSymbolRefAttrGetValue(op_attribute(each.op, "callee")));
      g_hash_table_insert(makers, (gpointer)buffer_behind(value).ptr, probe);
    }
  }
  return probes->len ||
         fail(error, FAILURE_UNSUPPORTED, "there is no value there that can be shown");
}
