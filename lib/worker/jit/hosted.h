// What a program under a harness calls in place of the C library, and the state of its run.
#ifndef MLIRSH_WORKER_JIT_HOSTED_H
#define MLIRSH_WORKER_JIT_HOSTED_H

#include "lib/worker/jit/heap.h"

typedef struct {
  int64_t ticks_left;
  const char *unwritten;
  Block *stack; ///< The newest block of a guarded program's stack.
  size_t stack_bytes;
  _Atomic int64_t clock;
  bool has_threads;
} Hosted;

extern Hosted hosted;

/// The function that stands in for a library's, or null.
void *hosted_replacement(const char *name);

/// These two end the run when it has used up its ticks or its memory.
void hosted_spend(size_t ticks);
Block *hosted_allocate(size_t size, size_t alignment, BlockKind kind);

#endif
