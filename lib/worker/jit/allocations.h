// Watching what optimised code allocates, at almost no cost while it is timed.
#ifndef MLIRSH_WORKER_JIT_ALLOCATIONS_H
#define MLIRSH_WORKER_JIT_ALLOCATIONS_H

#include <llvm-c/Types.h>

#include "lib/support/base.h"

/// Sends the module's allocations through here. It is for MlirshJitConfig.finish.
void allocations_rewrite(LLVMModuleRef module);
typedef enum {
  ALLOCATIONS_PLAIN,
  ALLOCATIONS_NOTED,
  ALLOCATIONS_FILLED, ///< Fresh memory is not zero by luck.
} AllocationMode;
void allocations_set_mode(AllocationMode mode);
/// Whether one that was noted began at this address.
bool allocations_include(const void *address);

#endif
