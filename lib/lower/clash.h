// Definitions that have the name of a library's function, such as a user's own @expf or @malloc.
// Passes and LLVM's back end call such functions by name, and so would call the user's.
#ifndef MLIRSH_LOWER_CLASH_H
#define MLIRSH_LOWER_CLASH_H

#include "lib/engine/engine.h"

/// A plan with no steps for a copy of `plan`'s result that a query wrote; or `plan` if it wrote
/// nothing.
Plan *plan_from_copy(const Plan *plan, Span bytecode);

/// A copy of the plan's result, with no steps, in which each such definition has another name; or
/// `plan` itself if there is none.
Plan *plan_without_clashes(Engine *engine, const Plan *plan, Renamed **renamed, GError **error);

#endif
