// mlir-runner's JIT, with a way to change the LLVM IR.
#ifndef MLIRSH_WORKER_MLIR_JIT_H
#define MLIRSH_WORKER_MLIR_JIT_H

#include <llvm-c/Types.h>
#include <mlir-c/ExecutionEngine.h>

#ifdef __cplusplus
extern "C" {
#endif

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
