// Building a pass manager from a recipe. A recipe, made by plan_recipe, has:
//   "anchor"       the root op
//   "steps"        the steps to run: "number", "text", "effects" (it may touch the world) and
//   "open"
//                  (the next step is nested too, so MLIR would not yet verify the root)
//   "pipeline"     the text of each step of the whole pipeline, as keys
//   "definitions"  the user's own passes by name: "body", and "path" for a script
#ifndef MLIRSH_WORKER_IR_MANAGER_H
#define MLIRSH_WORKER_IR_MANAGER_H

#include <mlir-c/Pass.h>

#include "lib/worker/ir/module.h"

typedef struct {
  MlirPassManager handle;
  GHashTable *step_of_pass; ///< The number of the step that each single pass came from.
  GArray *compound_steps;   ///< The numbers of the steps that hold a registered pipeline.
  int pass_count;           ///< A registered pipeline counts as several.
} Manager;

/// A manager for `count` of the recipe's steps, from the one at `index`.
Manager *manager_new(Module *module, json_t *recipe, size_t index, size_t count, GError **error);
void manager_free(Manager *manager);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manager, manager_free)

/// Query: builds the recipe's manager, which checks its options. With "dump", dumps it too.
json_t *manager_query_build(Module *module, json_t *recipe, FILE *out, GError **error);

#endif
