// When two floats count as the same.
#ifndef MLIRSH_WORKER_EXEC_TOLERANCE_H
#define MLIRSH_WORKER_EXEC_TOLERANCE_H

#include "lib/protocol/messages.h"

typedef struct {
  double relative;
  double floor; ///< Smaller numbers may differ as much as one of this size.
  bool ignores_zero_sign;
} Tolerance;

/// For the results of a function. `largest` is the largest finite magnitude that this result takes,
/// and `has_slack` says whether the effect of rounding on it was measured.
Tolerance tolerance_for(const Hints *hints, const Settings *settings, double largest,
                        bool has_slack);

/// `slack` is how far rounding alone moved `expected`.
bool tolerance_allows(Tolerance tolerance, double expected, double got, double slack);

#endif
