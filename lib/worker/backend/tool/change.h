// Having the --opt tool change the IR, which the job holds as the tool's bytecode.
#ifndef MLIRSH_WORKER_BACKEND_TOOL_CHANGE_H
#define MLIRSH_WORKER_BACKEND_TOOL_CHANGE_H

#include "lib/worker/backend/tool/state.h"

#define TOOL_GENERIC_FLAGS "--mlir-print-op-generic", "--mlir-print-debuginfo"

/// Calls the tool, and makes its result the module.
bool tool_change(Module *module, ToolChange change, GError **error);

/// ToolState.read.
bool tool_read(Module *module, ToolChange change, GError **error);

/// Makes the view, after it was changed directly, the module.
bool tool_adopt_view(Module *module, GError **error);

#endif
