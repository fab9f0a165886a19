// Rewriting a program so that each run of it starts from the same state.
#ifndef MLIRSH_WORKER_JIT_REPEATABLE_H
#define MLIRSH_WORKER_JIT_REPEATABLE_H

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>

/// The functions that it adds: one to call once, and one to call before each run.
#define REPEATABLE_LOAD "mlirsh.load"
#define REPEATABLE_RESTART "mlirsh.restart"

/// Moves the program's allocations and variables to the heap of heap.h, fills its fresh stack, and
/// gives it clocks that only count their calls.
void repeatable_rewrite(LLVMModuleRef module, bool moves_constants);

/// A global that may be written.
typedef struct {
  const char *start;
  size_t size;
  size_t width;  ///< Of each of its numbers; 0 unless they are integers, f32 or f64.
  bool is_float; ///< Or it may hold floats.
} Variable;

/// One of the last module that was rewritten, or null.
const Variable *repeatable_variable(const char *name);

#endif
