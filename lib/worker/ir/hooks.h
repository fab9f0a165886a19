// Whether MLIR really calls the functions that lib/worker/mlir replaces. It does not if it lacks
// one, or if the program was linked without it, and then a hook would report that nothing happened.
#ifndef MLIRSH_WORKER_IR_HOOKS_H
#define MLIRSH_WORKER_IR_HOOKS_H

#include "lib/support/error.h"

typedef enum {
  HOOKS_REWRITES,    ///< Those of mlirshSetRewriteHooks.
  HOOKS_DRIVERS,     ///< Those of mlirshSetDriverHooks.
  HOOKS_DIALECT_USE, ///< That of mlirshSetDialectUseHook.
} HookGroup;

/// Fails as FAILURE_UNSUPPORTED, naming the function, unless every hook of the group fires. The
/// first call in a process tries them in a scratch context and leaves them unset, so ask before
/// setting them. Forks inherit the answer.
bool hooks_work(HookGroup group, GError **error);

#endif
