// Rewriting a program so that each run of it starts from the same state.
#ifndef MLIRSH_WORKER_JIT_REPEATABLE_H
#define MLIRSH_WORKER_JIT_REPEATABLE_H

#include <llvm-c/Types.h>
#include <stdbool.h>

/// The functions that it adds: one to call once, and one to call before each run.
#define REPEATABLE_LOAD "mlirsh.load"
#define REPEATABLE_RESTART "mlirsh.restart"

/// Moves the program's allocations and variables to the heap of heap.h, fills its fresh stack, and
/// gives it clocks that only count their calls.
void repeatable_rewrite(LLVMModuleRef module, bool moves_constants);

#endif
