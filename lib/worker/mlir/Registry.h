// What MLIR's C API lacks for looking at the pass and dialect registries and adding to them.
#ifndef MLIRSH_WORKER_MLIR_REGISTRY_H
#define MLIRSH_WORKER_MLIR_REGISTRY_H

#include <mlir-c/IR.h>
#include <mlir-c/Pass.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { MlirshNotRegistered, MlirshRegisteredPass, MlirshRegisteredPipeline } MlirshPassKind;

MlirshPassKind mlirshPassLookup(MlirStringRef name);

/// Calls `callback` once with each registered pass or pipeline name, in no order.
void mlirshPassesForEach(MlirStringCallback callback, void *userData);

/// The one-line description of a registered pass or pipeline.
MlirStringRef mlirshPassGetDescription(MlirStringRef name);

/// Prints a registered pass or pipeline with its options, as `mlir-opt --help` does.
void mlirshPassPrintHelp(MlirStringRef name, MlirStringCallback callback, void *userData);

/// Prints the op that a registered pass is restricted to, or nothing.
void mlirshPassPrintAnchor(MlirStringRef name, MlirStringCallback callback, void *userData);

/// Whether a registered pass accepts `opName`, whose dialect must be loaded.
bool mlirshPassCanScheduleOn(MlirStringRef name, MlirContext context, MlirStringRef opName);

/// Registers the pass that `create` makes, under that pass's own argument.
void mlirshPassRegister(MlirPass (*create)(void *), void *userData);

/// Registers the translations that mlir-opt has, which GPU serialization passes need.
void mlirshRegisterGPUTranslations(MlirDialectRegistry registry);

void mlirshContextForEachDialect(MlirContext context, MlirStringCallback callback, void *userData);

/// Calls `callback` with each loaded op name that a pass manager can be anchored on.
void mlirshContextForEachAnchor(MlirContext context, MlirStringCallback callback, void *userData);
/// The same for every op of the loaded dialects.
void mlirshContextForEachOp(MlirContext context, MlirStringCallback callback, void *userData);

/// Load a plugin as mlir-opt does. On failure `onError` gets the reason.
bool mlirshLoadPassPlugin(const char *path, MlirStringCallback onError, void *userData);
bool mlirshLoadDialectPlugin(const char *path, MlirContext context, MlirStringCallback onError,
                             void *userData);

#ifdef __cplusplus
}
#endif
#endif
