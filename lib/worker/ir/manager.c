#include "lib/worker/ir/manager.h"

#include "lib/pipeline/step.h"
#include "lib/protocol/slice.h"
#include "lib/worker/ir/defined_pass.h"
#include "lib/worker/mlir/Pass.h"
#include "lib/worker/mlir/Registry.h"

/// The nests that the last step left open, which the next one shares as far as it can.
typedef struct {
  const Step *previous;
  MlirOpPassManager open[NESTING_LIMIT * 2 + 1];
} Nests;

typedef struct {
  Module *module;
  Manager *manager;
  const Slice *slice;
  int number;
  GError **error;
} Builder;

static bool add_step(const Builder *builder, Nests *nests, const Step *step);

static bool add_pass(const Builder *builder, MlirOpPassManager parent, const Step *step) {
  Manager *manager = builder->manager;
  const Definition *definition = slice_find_definition(builder->slice, step->name);
  g_autoptr(GString) reason = g_string_new(NULL);
  if (definition)
    mlirOpPassManagerAddOwnedPass(parent,
                                  defined_pass_new(builder->module, definition, step->options));
  else if (!mlirshOpPassManagerAddRegistered(parent, span_of(step->name), span_of(step->options),
                                             text_append, reason))
    return fail(builder->error, FAILURE_USAGE, "MLIR refuses %s%s%s", step->leaf,
                reason->len ? ": " : "", g_strchomp(reason->str));
  if (mlirshPassLookup(span_of(step->name)) == MlirshRegisteredPipeline) {
    g_array_append_val(manager->compound_steps, builder->number);
    manager->pass_count++;
  }
  manager->pass_count++;
  g_hash_table_insert(manager->step_of_pass, mlirshOpPassManagerGetLast(parent).ptr,
                      GINT_TO_POINTER(builder->number));
  return true;
}

static bool add_step(const Builder *builder, Nests *nests, const Step *step) {
  int depth = nests->previous ? step_shared_depth(nests->previous, step) : 0;
  for (; step->nest[depth]; depth++)
    nests->open[depth + 1] =
        mlirOpPassManagerGetNestedUnder(nests->open[depth], span_of(step->nest[depth]));
  nests->previous = step;
  if (!step->group)
    return add_pass(builder, nests->open[depth], step);
  Nests inner = {.open = {mlirOpPassManagerGetNestedUnder(nests->open[depth], span_of(ANY_OP))}};
  EACH (const Step, member, step->group)
    if (!add_step(builder, &inner, member))
      return false;
  return true;
}

Manager *manager_new(Module *module, const Slice *slice, const SliceStep *only, GError **error) {
  g_autoptr(Manager) manager = g_new0(Manager, 1);
  manager->handle = mlirPassManagerCreateOnOperation(module->context, span_of(slice->anchor));
  manager->step_of_pass = g_hash_table_new(NULL, NULL);
  manager->compound_steps = g_array_new(false, false, sizeof(int));
  Builder builder = {
      .module = module, .manager = manager, .slice = slice, .number = 0, .error = error};
  Nests nests = {.open = {mlirPassManagerGetAsOpPassManager(manager->handle)}};
  g_autoptr(GPtrArray) parsed = steps_new(); // Keeps `nests.previous` alive.
  SliceStepList chosen = only ? (SliceStepList){(SliceStep *)only, 1} : slice->steps;
  EACH_ITEM (entry, chosen) {
    g_autoptr(GPtrArray) steps = steps_parse(entry->text, NULL, error);
    if (!steps)
      return NULL;
    steps_append(parsed, steps);
    builder.number = entry->number;
    EACH (const Step, step, steps)
      if (!add_step(&builder, &nests, step))
        return NULL;
  }
  return g_steal_pointer(&manager);
}

void manager_free(Manager *manager) {
  mlirPassManagerDestroy(manager->handle);
  g_hash_table_unref(manager->step_of_pass);
  g_array_unref(manager->compound_steps);
  g_free(manager);
}
