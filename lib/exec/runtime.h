// The libraries that an executed program needs.
#ifndef MLIRSH_EXEC_RUNTIME_H
#define MLIRSH_EXEC_RUNTIME_H

#include <mlir-c/ExecutionEngine.h>

#include "lib/ir/module.h"

/// The paths of those of --shared-libs, and of MLIR's own that the module calls for.
/// Null-terminated.
GPtrArray *runtime_libraries(const Module *module, GError **error);

/// Whether the name of any op starts with `prefix`.
bool runtime_has_op(const Module *module, const char *prefix);

/// Gives the program clocks that only count their calls, and fresh memory that is full of `fill`.
void runtime_make_repeatable(MlirExecutionEngine jit, int fill);

#endif
