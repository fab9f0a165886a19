// Large constants, and the blobs of resources.
#ifndef MLIRSH_WORKER_MLIR_CONSTANTS_H
#define MLIRSH_WORKER_MLIR_CONSTANTS_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Gives each constant that `flags` elide, with the op that holds it in an attribute, a type or a
/// location. `bytes` is null for one that is not a plain array of numbers.
void mlirshOperationWalkElided(MlirOperation op, MlirOpPrintingFlags flags,
                               void (*callback)(MlirOperation holder, MlirAttribute constant,
                                                MlirStringRef bytes, void *userData),
                               void *userData);

/// The bytes of a dense constant or a resource; for a splat, those of one element. Otherwise null.
MlirStringRef mlirshElementsGetBytes(MlirAttribute attribute);

/// Gives the resource of that name, if there is one, these bytes. They are not copied.
void mlirshContextSetResource(MlirContext context, MlirStringRef name, MlirStringRef bytes);

/// Frees the names of all resource blobs, so that parsing them again does not rename them.
void mlirshContextForgetResources(MlirContext context);

/// The blobs that there are now will never be freed, so no other bytes can get their addresses.
void mlirshContextPinResources(MlirContext context);

/// Whether these are the bytes of a resource that a pass may write to. Those of bytecode are not.
bool mlirshContextMayWriteResource(MlirContext context, const char *bytes);

#ifdef __cplusplus
}
#endif
#endif
