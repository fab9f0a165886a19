#include "lib/worker/ir/manager.h"

#include <unistd.h>

#include "lib/pipeline/host.h"
#include "lib/pipeline/step.h"
#include "lib/support/json.h"
#include "lib/worker/backend/tool.h"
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
  json_t *definitions;
  int number;
  GError **error;
} Builder;

static bool add_step(const Builder *builder, Nests *nests, const Step *step);

static bool add_pass(const Builder *builder, MlirOpPassManager parent, const Step *step) {
  Manager *manager = builder->manager;
  json_t *definition = json_object_get(builder->definitions, step->name);
  g_autoptr(GString) reason = g_string_new(NULL);
  if (definition)
    mlirOpPassManagerAddOwnedPass(parent,
                                  defined_pass_new(builder->module, step->name, definition));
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

Manager *manager_new(Module *module, json_t *recipe, size_t index, size_t count, GError **error) {
  g_autoptr(Manager) manager = g_new0(Manager, 1);
  manager->handle =
      mlirPassManagerCreateOnOperation(module->context, span_of(json_get_string(recipe, "anchor")));
  manager->step_of_pass = g_hash_table_new(NULL, NULL);
  manager->compound_steps = g_array_new(false, false, sizeof(int));
  Builder builder = {module, manager, json_object_get(recipe, "definitions"), 0, error};
  Nests nests = {.open = {mlirPassManagerGetAsOpPassManager(manager->handle)}};
  g_autoptr(GPtrArray) parsed = steps_new(); // Keeps `nests.previous` alive.
  for (size_t i = index; i < index + count; i++) {
    const json_t *entry = json_array_get(json_object_get(recipe, "steps"), i);
    g_autoptr(GPtrArray) steps = steps_parse(json_get_string(entry, "text"), NULL, error);
    if (!steps)
      return NULL;
    steps_append(parsed, steps);
    builder.number = json_get_int(entry, "number");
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

json_t *manager_query_build(Module *module, json_t *recipe, FILE *out, GError **error) {
  bool dump = json_get_bool(recipe, "dump");
  module_announce(module, 0, dump ? "printing the pass manager" : "reading the pass options");
  if (host_config()->tool)
    return tool_build(module, recipe, out, error) ? json_object() : NULL;
  g_autoptr(Manager) manager =
      manager_new(module, recipe, 0, json_array_size(json_object_get(recipe, "steps")), error);
  if (!manager)
    return NULL;
  if (dump) {
    dup2(fileno(out), STDERR_FILENO);
    mlirshPassManagerDump(manager->handle);
  }
  return json_object();
}
