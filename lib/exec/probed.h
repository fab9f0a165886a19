// Adding probes to a copy of the IR that can be executed.
#ifndef MLIRSH_EXEC_PROBED_H
#define MLIRSH_EXEC_PROBED_H

#include "lib/engine/engine.h"

/// For each op in the result of a plan, in preorder: the op in that of `other` that it comes from,
/// or -1. Where no passes lead from one to the other, the ops are lined up by their names.
GArray *plan_origins(Engine *engine, const Plan *plan, const Plan *other, GError **error);

/// A plan for executable_prepare. `origins` has those of the ops in the result of `plan`, as ints.
/// If `lowered` is given, it gets plan_origins of the ops that the probes count.
Plan *plan_with_probes(Engine *engine, const Plan *plan, const GArray *origins, bool is_single,
                       GArray **lowered, GError **error);

/// The same for only the op with that index in preorder.
Plan *plan_with_one_probe(Engine *engine, const Plan *plan, int op, GError **error);

#endif
