#include "lib/worker/mlir/Memory.h"

#include <llvm/Support/ErrorHandling.h>

void mlirshInstallBadAllocHandler(void (*handler)(void *, const char *, bool)) {
  llvm::install_bad_alloc_error_handler(handler);
  llvm::install_out_of_memory_new_handler();
}
