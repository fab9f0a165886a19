// Counting the IR after a step, and telling whether the step changed it.
#ifndef MLIRSH_WORKER_IR_CENSUS_H
#define MLIRSH_WORKER_IR_CENSUS_H

#include "lib/worker/ir/module.h"

/// Counts the module, and updates its measures.
Census census_take(Module *module);
void census_clear(Census *census);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Census, census_clear)

#endif
