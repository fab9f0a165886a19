// Finding the steps that bring IR down to a dialect.
#ifndef MLIRSH_LOWER_LOWER_H
#define MLIRSH_LOWER_LOWER_H

#include "lib/engine/engine.h"

typedef struct {
  const char *target;
  bool shorten;      ///< Drop the steps that turn out not to be needed.
  bool cautious;     ///< Use no optimisation, even where the lowering needs one.
  bool only_foreign; ///< It stops once the back end's executor knows every op.
  bool only_buffers; ///< It stops once there are no tensors.
  bool standalone;   ///< Spare the result MLIR's libraries, even by passes that mlir-opt lacks.
} LowerOptions;

/// `plan` with the steps added. If there is no way down, the failure says how far the search got,
/// and its cause lists the ops that remain.
Plan *lower_search(Engine *engine, const Plan *plan, LowerOptions options, GError **error);

/// Passes and LLVM's back end call a library's functions by name, and so would call a user's own
/// @expf or @malloc. If there are such definitions, this adds a step that renames them.
Plan *plan_without_clashes(Engine *engine, const Plan *plan, Renamed **renamed, GError **error);

#endif
