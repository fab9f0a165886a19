// Finding the steps that bring IR down to a dialect.
#ifndef MLIRSH_LOWER_LOWER_H
#define MLIRSH_LOWER_LOWER_H

#include "lib/engine/engine.h"

typedef struct {
  const char *target;
  bool shorten;      ///< Drop the steps that turn out not to be needed.
  bool cautious;     ///< Use no optimisation, even where the lowering needs one.
  bool only_foreign; ///< It stops once the back end's executor knows every op.
} LowerOptions;

/// `plan` with the steps added. If there is no way down, the failure says how far the search got,
/// and its cause lists the ops that remain.
Plan *lower_search(Engine *engine, const Plan *plan, LowerOptions options, GError **error);

#endif
