// Ops of a transform script that match nothing. MLIR goes on in silence, and so do the ops after.
#ifndef MLIRSH_WORKER_IR_UNMATCHED_H
#define MLIRSH_WORKER_IR_UNMATCHED_H

#include "lib/worker/ir/module.h"

void unmatched_begin_step(void);
/// Warns of each op that was given payload ops in the step, and never gave any back.
void unmatched_end_step(const Module *module);

#endif
