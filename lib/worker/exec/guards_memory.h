// The guards on a program's use of memory.
#ifndef MLIRSH_WORKER_EXEC_GUARDS_MEMORY_H
#define MLIRSH_WORKER_EXEC_GUARDS_MEMORY_H

#include "lib/worker/exec/emit.h"

/// Guards the instructions of one function. It replaces those that manage the stack.
void guard_memory(const Emitter *emitter, const GPtrArray *instructions);

#endif
