// Which dialects the code that is running makes use of.
#ifndef MLIRSH_WORKER_MLIR_USAGE_H
#define MLIRSH_WORKER_MLIR_USAGE_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Calls `callback` with the dialect each time that an op, type or attribute is made or a loaded
/// dialect is asked for. Threads may call it at once. Null turns that off.
void mlirshSetDialectUseHook(void (*callback)(MlirDialect dialect));
void mlirshContextForEachLoadedDialect(MlirContext context, void (*callback)(MlirDialect, void *),
                                       void *userData);
/// Whether a canonicalization pattern of the dialect can match an op of another.
bool mlirshDialectCanonicalizesOthers(MlirDialect dialect);

#ifdef __cplusplus
}
#endif

#endif
