// The libraries that an executed program needs.
#ifndef MLIRSH_EXEC_RUNTIME_H
#define MLIRSH_EXEC_RUNTIME_H

#include "lib/ir/module.h"

/// The paths of those of --shared-libs, and of MLIR's own that the module calls for.
/// Null-terminated.
GPtrArray *runtime_libraries(const Module *module, GError **error);

#endif
