// What LLVM and operator new do when no memory is left.
#ifndef MLIRSH_WORKER_MLIR_MEMORY_H
#define MLIRSH_WORKER_MLIR_MEMORY_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Has both call `handler`, which must not return or allocate. Once in a process.
void mlirshInstallBadAllocHandler(void (*handler)(void *unused, const char *reason, bool crash));

#ifdef __cplusplus
}
#endif
#endif
