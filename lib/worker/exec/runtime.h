// Compiling a program, with the libraries that it needs.
#ifndef MLIRSH_WORKER_EXEC_RUNTIME_H
#define MLIRSH_WORKER_EXEC_RUNTIME_H

#include <llvm-c/Types.h>
#include <mlir-c/ExecutionEngine.h>

#include "lib/worker/ir/module.h"

typedef struct {
  GPtrArray *libraries; ///< Paths, null-terminated: --shared-libs, then those of MLIR's own.
  bool matrices;        ///< It uses LLVM's matrix intrinsics.
  bool destructors;
  bool calls_out; ///< It declares a function that it does not define.
} RuntimeNeeds;

bool runtime_uses_threads(const Module *module);

/// Compiles a lowered module as mlir-runner does. Null on failure. The constructors are not run.
MlirExecutionEngine runtime_compile(Module *module, int level, RuntimeNeeds *needs, GError **error);
/// The same, but `rewrite` may change the LLVM IR before it is optimised. At level 0 it does not
/// optimise the machine code either, which takes most of the time on a large function.
MlirExecutionEngine runtime_compile_rewritten(Module *module, int level,
                                              void (*rewrite)(LLVMModuleRef, void *), void *data,
                                              RuntimeNeeds *needs, GError **error);
/// The address of a symbol. The first call generates the code and links it.
void *runtime_find(MlirExecutionEngine jit, const char *symbol, GError **error);

#endif
