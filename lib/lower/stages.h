// What lower.c adds before and after its search.
#ifndef MLIRSH_LOWER_STAGES_H
#define MLIRSH_LOWER_STAGES_H

#include "lib/engine/engine.h"

/// Drops what it can of the steps after `first`. `needed` holds those that must stay.
Plan *lower_shorten(Engine *engine, const Plan *plan, int first, const char *target,
                    GHashTable *needed, GError **error);

/// Whether a plan's result has to translate to LLVM IR to count as lowered to `target`.
static inline bool target_links(const Plan *plan, const char *target) {
  return strcmp(target, "llvm") == 0 && plan_can(plan, CAN_USE_DIALECTS);
}

/// Steps that erase the schedules in a plan's result. No upstream pass does that, but a schedule
/// that is made private is a dead symbol.
GPtrArray *schedule_erasing_steps(Engine *engine, const Plan *plan);

/// The step that loads an installed schedule.
Step *schedule_preloading_step(const char *file);

/// MLIR decomposes linalg.softmax only on tensors. If the result of `plan` has one on memrefs, this
/// adds a step that moves it onto tensors.
Plan *plan_with_softmax_on_tensors(Engine *engine, const Plan *plan, GError **error);

/// Adds `step`, whose pass puts formulas in the place of the math ops that `target` lacks. It is
/// null, with no failure, if there is no such op.
Plan *plan_with_formulas(Engine *engine, const Plan *plan, const char *step, const char *target,
                         GError **error);

#endif
