// The lowering that a guarded harness runs.
#ifndef MLIRSH_EXEC_GUARDED_H
#define MLIRSH_EXEC_GUARDED_H

#include "lib/engine/engine.h"

/// Lowers a plan's result cautiously, with the run-time checks that have to go in before lowering.
/// If those cannot be lowered, it does without them.
Plan *guarded_lowering(Engine *engine, const Plan *plan, GError **error);

#endif
