// The guards on arithmetic. Poison does no harm until it is used, and much code computes it only to
// select something else. So it is followed to where it is stored, returned, passed or branched on.
#ifndef MLIRSH_WORKER_EXEC_GUARDS_POISON_H
#define MLIRSH_WORKER_EXEC_GUARDS_POISON_H

#include "lib/worker/exec/emit.h"

/// Guards the instructions of one function.
void guard_arithmetic(const Emitter *emitter, const GPtrArray *instructions);

#endif
