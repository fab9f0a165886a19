// The loops of a structured op.
#ifndef MLIRSH_WORKER_MLIR_LINALG_H
#define MLIRSH_WORKER_MLIR_LINALG_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

/// How often a linalg op runs its body. Negative if a size is dynamic, or for any other op.
double mlirshLinalgGetIterations(MlirOperation op);

/// An array with the indexing map of each operand, or null for any other op.
MlirAttribute mlirshLinalgGetIndexingMaps(MlirOperation op);

#ifdef __cplusplus
}
#endif

#endif
