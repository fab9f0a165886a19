// Translations out of MLIR that have no C API.
#ifndef MLIRSH_WORKER_MLIR_TRANSLATE_H
#define MLIRSH_WORKER_MLIR_TRANSLATE_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

/// mlir-translate's --mlir-to-cpp.
bool mlirshTranslateToCpp(MlirOperation op, MlirStringCallback write, void *userData);
/// The binary form of a spirv.module.
bool mlirshSerializeSpirv(MlirOperation op, MlirStringCallback write, void *userData);
/// What view-op-graph prints.
bool mlirshPrintOpGraph(MlirOperation op, MlirStringCallback write, void *userData);

#ifdef __cplusplus
}
#endif
#endif
