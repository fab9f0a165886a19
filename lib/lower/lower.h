// Finding the steps that bring IR down to a dialect.
#ifndef MLIRSH_LOWER_LOWER_H
#define MLIRSH_LOWER_LOWER_H

#include "lib/engine/engine.h"

typedef struct {
  const char *target;
  bool shorten;  ///< Drop the steps that turn out not to be needed.
  bool cautious; ///< Use no optimisation, even where the lowering needs one.
} LowerOptions;

/// `plan` with the steps added. If there is no way down, the failure says how far the search got.
Plan *lower_search(Engine *engine, const Plan *plan, LowerOptions options, GError **error);

/// How long a step of a lowering may take on IR of this size.
double lower_time_limit(const Engine *engine, const json_t *census);

/// Query: runs a recipe, and fails unless the result is lowered to its "target".
json_t *lower_query_finish(Module *module, json_t *recipe, FILE *out, GError **error);

/// Drops what it can of the steps after `first`. `needed` holds those that must stay.
Plan *lower_shorten(Engine *engine, const Plan *plan, int first, const char *target,
                    GHashTable *needed, GError **error);

#endif
