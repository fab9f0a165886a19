// Why One-Shot Bufferize does not use a tensor's buffer in place.
#ifndef MLIRSH_WORKER_MLIR_CONFLICTS_H
#define MLIRSH_WORKER_MLIR_CONFLICTS_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  const void *ptr;
} MlirshAnalysis;

/// Calls `hook` after each analysis of an op, when the ops in it have the attributes that the
/// option print-conflicts gives. Null turns that off.
void mlirshSetAnalysisHook(void (*hook)(MlirOperation op, MlirshAnalysis analysis, void *userData),
                           void *userData);

/// Whether an operand is a tensor that is to get a buffer of its own.
bool mlirshAnalysisIsOutOfPlace(MlirshAnalysis analysis, MlirOperation op, intptr_t operand);
/// Whether two values are tensors that may share a buffer.
bool mlirshAnalysisMayAlias(MlirshAnalysis analysis, MlirValue a, MlirValue b);

#ifdef __cplusplus
}
#endif
#endif
