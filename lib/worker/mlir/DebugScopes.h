// The pass that guards need, which a project's tool may not have registered.
#ifndef MLIRSH_WORKER_MLIR_DEBUGSCOPES_H
#define MLIRSH_WORKER_MLIR_DEBUGSCOPES_H

#include <mlir-c/Pass.h>

#ifdef __cplusplus
extern "C" {
#endif

/// ensure-debug-info-scope-on-llvm-func.
MlirPass mlirshCreateDebugScopesPass(void);

#ifdef __cplusplus
}
#endif
#endif
