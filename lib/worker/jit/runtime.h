// Compiling a program, with the libraries that it needs.
#ifndef MLIRSH_WORKER_JIT_RUNTIME_H
#define MLIRSH_WORKER_JIT_RUNTIME_H

#include <mlir-c/ExecutionEngine.h>

#include "lib/worker/ir/module.h"
#include "lib/worker/jit/weights.h"
#include "lib/worker/mlir/Jit.h"

typedef struct {
  GPtrArray *libraries; ///< Paths, null-terminated: --shared-libs, then those of MLIR's own.
  bool matrices;        ///< It uses LLVM's matrix intrinsics.
  bool destructors;
  bool calls_out; ///< It declares a function that it does not define.
  bool has_kernels;
  Weights weights;
} RuntimeNeeds;

bool runtime_uses_threads(const Module *module);

/// Compiles a lowered module as mlir-runner does. Null on failure. The constructors are not run.
/// It fills in the libraries of `config`. Of a model, only the loops are optimised.
MlirExecutionEngine runtime_compile(Module *module, MlirshJitConfig config, bool is_model,
                                    RuntimeNeeds *needs, GError **error);
/// The address of a symbol. The first call generates the code and links it.
void *runtime_find(MlirExecutionEngine jit, const char *symbol, GError **error);

#endif
