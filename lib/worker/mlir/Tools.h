// Parts of LLVM's tools that have no C API: FileCheck, -verify-diagnostics and mlir-runner's JIT.
#ifndef MLIRSH_WORKER_MLIR_TOOLS_H
#define MLIRSH_WORKER_MLIR_TOOLS_H

#include <llvm-c/Types.h>
#include <mlir-c/ExecutionEngine.h>
#include <mlir-c/IR.h>
#include <mlir-c/Pass.h>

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

typedef struct {
  unsigned optLevel;
  bool quick;                   ///< Generate code as quickly as possible.
  const char *const *libraries; ///< It ends with a null.
  /// If given, these may change the LLVM IR before and after it is optimised.
  void (*rewrite)(LLVMModuleRef module, void *rewriteData);
  void (*finish)(LLVMModuleRef module);
  void *rewriteData;
} MlirshJitConfig;

/// Like mlirExecutionEngineCreate, but it gives its errors and leaves no perf map in the home
/// folder.
MlirExecutionEngine mlirshExecutionEngineCreate(MlirOperation op, const MlirshJitConfig *config,
                                                MlirStringCallback onError, void *userData);

#ifdef __cplusplus
}
#endif
#endif
