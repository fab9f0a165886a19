// Telling whether IR has changed.
#ifndef MLIRSH_WORKER_MLIR_FINGERPRINT_H
#define MLIRSH_WORKER_MLIR_FINGERPRINT_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  uint64_t structure; ///< Everything but locations.
  uint64_t locations;
} MlirshFingerprint;

/// Like mlir::OperationFingerPrint, but the same for IR that was rebuilt as it was. It holds
/// addresses of uniqued storage, so it compares only within one process and its forks.
MlirshFingerprint mlirshOperationFingerprint(MlirOperation op);

#ifdef __cplusplus
}
#endif
#endif
