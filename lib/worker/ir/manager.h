// Building a pass manager for the steps of a slice.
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

/// A manager for `only`, or for all steps of the slice if that is null.
Manager *manager_new(Module *module, const Slice *slice, const SliceStep *only, GError **error);
void manager_free(Manager *manager);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manager, manager_free)

#endif
