// The libraries that an executed program needs.
#ifndef MLIRSH_WORKER_EXEC_RUNTIME_H
#define MLIRSH_WORKER_EXEC_RUNTIME_H

#include <mlir-c/ExecutionEngine.h>

#include "lib/worker/ir/module.h"

typedef struct {
  GPtrArray *libraries; ///< Paths, null-terminated: --shared-libs, then those of MLIR's own.
  bool matrices;        ///< It uses LLVM's matrix intrinsics.
  bool destructors;
} RuntimeNeeds;

/// Finds what the module calls for, and readies the process to load it.
bool runtime_survey(const Module *module, RuntimeNeeds *needs, GError **error);

/// Gives the program clocks that only count their calls, and fresh memory that is full of `fill`.
void runtime_make_repeatable(MlirExecutionEngine jit, int fill);

#endif
