// Dropping the steps of a lowering that it turns out not to need.
#ifndef MLIRSH_LOWER_SHORTEN_H
#define MLIRSH_LOWER_SHORTEN_H

#include "lib/engine/engine.h"

/// Drops what it can of the steps after `first`. `needed` holds those that must stay.
Plan *lower_shorten(Engine *engine, const Plan *plan, int first, const char *target,
                    GHashTable *needed, GError **error);

/// Whether a plan's result has to translate to LLVM IR to count as lowered to `target`.
static inline bool target_links(const Plan *plan, const char *target) {
  return strcmp(target, "llvm") == 0 && plan_can(plan, CAN_USE_DIALECTS);
}

#endif
