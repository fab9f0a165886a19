// Optimising the loops of a model on all cores, apart from the code that calls them.
#ifndef MLIRSH_WORKER_JIT_KERNELS_H
#define MLIRSH_WORKER_JIT_KERNELS_H

#include <llvm-c/Types.h>

/// Starts the name of each such function.
#define KERNEL_PREFIX "mlirsh.kernel."

/// Compiles the kernels, and puts their addresses in their place. If there are none, it optimises
/// all of the code as it would them. It gives the reason if it fails, or else null.
const char *kernels_compile(LLVMModuleRef code, int cores);

#endif
