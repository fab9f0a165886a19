// What MLIR's C API lacks for parsing and printing a whole file as mlir-opt does.
#ifndef MLIRSH_WORKER_MLIR_IR_H
#define MLIRSH_WORKER_MLIR_IR_H

#include <mlir-c/IR.h>

#include "lib/worker/mlir/Versions.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The `external_resources` of a file, which belong to no dialect and are printed back as read.
typedef struct {
  void *ptr;
} MlirshResources;

MlirshResources mlirshResourcesCreate(void);

typedef struct {
  bool implicitModule;
  bool verify;
  MlirshResources resources; ///< May be null.
  /// Gets each entry of an `mlir_reproducer` resource, with booleans as "true" and "false".
  void (*onReproducer)(MlirStringRef key, MlirStringRef value, void *userData);
  void *userData;
} MlirshParseConfig;

/// Parses text or bytecode. `bytes` must be followed by a NUL and outlive the result.
MlirOperation mlirshOperationParse(MlirContext context, MlirStringRef bytes, MlirStringRef name,
                                   const MlirshParseConfig *config);

typedef void (*MlirshLineCallback)(MlirOperation op, unsigned line, void *userData);

typedef struct {
  MlirStringCallback write; ///< It gets large pieces.
  void *data;
  MlirshLineCallback onLine; ///< If given, it then gets each op and its line, in preorder.
  void *lineData;
  /// If given, it gives the bytes to print in the place of those of a resource blob.
  MlirStringRef (*standIn)(MlirStringRef blob, void *standInData);
  void *standInData;
} MlirshPrinter;

void mlirshOperationPrint(MlirOperation op, MlirOpPrintingFlags flags, MlirshResources resources,
                          const MlirshPrinter *printer);

void mlirshAttributePrint(MlirAttribute attribute, MlirOpPrintingFlags flags,
                          MlirStringCallback callback, void *userData);

void mlirshOperationWriteBytecode(MlirOperation op, MlirshResources resources,
                                  MlirStringCallback callback, void *userData);

/// An attribute by name, also from the properties of an unregistered op.
MlirAttribute mlirshOperationGetAttribute(MlirOperation op, MlirStringRef name);

/// A property by name, or null. Unlike the above, it finds those that are not kept as attributes.
MlirAttribute mlirshOperationGetProperty(MlirOperation op, MlirStringRef name);

/// The properties of an unregistered op as a dictionary, or null.
MlirAttribute mlirshOperationGetRawProperties(MlirOperation op);

MlirLocation mlirshValueGetLocation(MlirValue value);

/// Gives `op` the attributes and properties of another op of the same name.
void mlirshOperationCopyAttributes(MlirOperation op, MlirOperation from);

/// Whether the op is isolated from above, or is unregistered and so might be.
bool mlirshOperationIsIsolated(MlirOperation op);

/// Whether the op is a terminator, or is unregistered and so might be one.
bool mlirshOperationMightBeTerminator(MlirOperation op);

#ifdef __cplusplus
}
#endif
#endif
