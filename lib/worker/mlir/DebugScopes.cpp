#include "lib/worker/mlir/DebugScopes.h"

#include <mlir/CAPI/Pass.h>
#include <mlir/Dialect/LLVMIR/Transforms/Passes.h>

MlirPass mlirshCreateDebugScopesPass(void) {
  return wrap(mlir::LLVM::createDIScopeForLLVMFuncOpPass().release());
}
