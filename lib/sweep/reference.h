// Deciding whether a variant computes what the IR before the swept step does.
#ifndef MLIRSH_SWEEP_REFERENCE_H
#define MLIRSH_SWEEP_REFERENCE_H

#include "lib/check/subject.h"
#include "lib/sweep/sweep.h"

typedef struct {
  Engine *engine;
  const SweepOrder *order;
  Plan *before;
  Functions *functions;
  GPtrArray *subjects; ///< When timing, there is exactly one.
  bool is_sampled;
  // These are only for timing.
  PreparedCall call; ///< Every variant is timed on its arguments.
  Samples *expected; ///< For Call.expected; or null.
} Reference;

/// Executes the result of `plan`, cut before the order's step. Clear it even if this fails.
bool reference_init(Reference *reference, Engine *engine, const SweepOrder *order, const Plan *plan,
                    GError **error);
void reference_clear(Reference *reference);

/// Compares as `check` does. Fails if it differs, or cannot be executed though the reference can.
bool reference_judge(Reference *reference, Variant *variant, GError **error);

#endif
