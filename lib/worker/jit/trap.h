// Calling a program so that this process outlives it, however it ends.
#ifndef MLIRSH_WORKER_JIT_TRAP_H
#define MLIRSH_WORKER_JIT_TRAP_H

#include "lib/support/base.h"

typedef enum {
  RUN_FINISHED,
  RUN_OUT_OF_BOUNDS, ///< Also sizes that do not fit, and freed memory.
  RUN_UNDEFINED,     ///< Arithmetic, or a failed assertion.
  RUN_TOO_LONG,      ///< Also too much memory.
  RUN_CRASHED,
} RunEnd;

/// Calls `action` for at most `seconds`, if that is not 0. Unless it finishes, `reason` says why.
RunEnd trap_call(void (*action)(void *), void *data, double seconds, const char **reason);

/// Ends the present call. On any thread but the caller's, it ends the process.
_Noreturn void trap_stop(RunEnd end, const char *reason);

#endif
