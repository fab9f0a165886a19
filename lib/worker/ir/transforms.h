// What MLIR does not say of a transform script: which of its ops matched nothing, and which failed.
#ifndef MLIRSH_WORKER_IR_TRANSFORMS_H
#define MLIRSH_WORKER_IR_TRANSFORMS_H

#include "lib/worker/ir/module.h"

void transforms_begin_step(void);
/// Warns of each op that was given payload ops in the step, and never gave any back. To a `failure`
/// it adds the op that failed, with what its handles held.
void transforms_end_step(const Module *module, GError **failure);

/// `listener` is called before and after each transform op, and may look at the handles.
void transforms_listen(void (*listener)(void *data), void *data);

#endif
