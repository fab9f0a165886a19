// Trying each combination of a step's options, and ranking the results.
#ifndef MLIRSH_SWEEP_SWEEP_H
#define MLIRSH_SWEEP_SWEEP_H

#include "lib/exec/bench.h"

typedef enum {
  VARIANT_UNTRIED,
  VARIANT_RANKED,
  VARIANT_DROPPED, ///< It is clearly slower, so it was timed only briefly.
  VARIANT_FAILED,
  VARIANT_DIFFERS,
} VariantState;

typedef struct {
  char *label; ///< As in "M=8 N=32".
  Plan *plan;
  VariantState state;
  char *reason;
  bool is_compared; ///< It gave what the IR before the step gives.
  double score;     ///< Seconds or ops; infinite if it has none.
  Timing timing;
  PreparedCall program;
} Variant;

/// A Variant for each combination of `choices`, which are like "M=4,8" or "sizes={4,4},{8,8}".
GPtrArray *sweep_variants(const Plan *plan, int step, const char *const *choices, GError **error);

typedef struct {
  int step;
  CheckOrder call;
  const char *glob; ///< The ops to count; null to rank by time.
} SweepOrder;

/// Tries the variants and sorts them, the best first. After Ctrl-C it fails, but still sorts them.
bool sweep_run(Engine *engine, const SweepOrder *order, GPtrArray *variants, GError **error);

#endif
