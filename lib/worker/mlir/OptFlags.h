// What mlir-opt's own flags do: those for printing and passes, and -verify-diagnostics.
#ifndef MLIRSH_WORKER_MLIR_OPTFLAGS_H
#define MLIRSH_WORKER_MLIR_OPTFLAGS_H

#include <mlir-c/IR.h>
#include <mlir-c/Pass.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Reads mlir-opt's flags for printing and for the pass manager, once in a process. The list ends
/// with a null. Errors go to standard error.
bool mlirshParseFlags(const char *const *flags);
bool mlirshPassManagerApplyFlags(MlirPassManager manager);

void mlirshOpPrintingFlagsPrintValueUsers(MlirOpPrintingFlags flags);
void mlirshOpPrintingFlagsPrintUniqueIds(MlirOpPrintingFlags flags);

typedef enum {
  MlirshPrintDiagnostics,
  MlirshVerifyDiagnostics,
  MlirshVerifyExpectedDiagnostics
} MlirshDiagnosticsMode;

/// Calls `action`, and does with its diagnostics what mlir-opt would: prints them with their lines
/// of `text`, or as -verify-diagnostics checks them against its `expected-*` comments. Both write
/// to standard error. False if the check fails.
bool mlirshHandleDiagnostics(MlirContext context, MlirStringRef text, MlirStringRef name,
                             MlirshDiagnosticsMode mode, void (*action)(void *), void *userData);

#ifdef __cplusplus
}
#endif
#endif
