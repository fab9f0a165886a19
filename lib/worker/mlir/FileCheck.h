// LLVM's FileCheck library.
#ifndef MLIRSH_WORKER_MLIR_FILECHECK_H
#define MLIRSH_WORKER_MLIR_FILECHECK_H

#include <mlir-c/Support.h>

#ifdef __cplusplus
extern "C" {
#endif

/// FileCheck's options. The lists end with a null.
typedef struct {
  const char *const *prefixes;
  const char *const *commentPrefixes;
  const char *const *implicitCheckNot;
  const char *const *defines;
  bool matchFullLines;
  bool strictWhitespace;
  bool ignoreCase;
  bool enableVarScope;
  bool allowUnusedPrefixes;
  bool allowDagOverlap;
  /// Gets each directive that fails: its line, or 0 if it is implicit, and the line of the input
  /// that it forbids, or 0.
  void (*onFailure)(int checkLine, int forbiddenLine, void *userData);
  void *userData;
} MlirshFileCheckConfig;

/// Runs LLVM's FileCheck, which explains a mismatch on standard error.
bool mlirshFileCheck(MlirStringRef checks, MlirStringRef checksName, MlirStringRef input,
                     const MlirshFileCheckConfig *config);

#ifdef __cplusplus
}
#endif
#endif
