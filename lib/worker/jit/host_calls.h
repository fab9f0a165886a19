// Calls from a program to a function of mlirsh, with tensors or memrefs.
#ifndef MLIRSH_WORKER_JIT_HOST_CALLS_H
#define MLIRSH_WORKER_JIT_HOST_CALLS_H

#include "lib/worker/ir/walk.h"
#include <llvm-c/Types.h>

enum { HOST_CALL_LIMIT = 3 };

/// It gets the descriptor of each buffer: two pointers, the offset, the sizes and the strides.
typedef void HostFunction(void *data, int64_t *const descriptors[HOST_CALL_LIMIT]);

/// Adds a call before `at`. It works in this process and its forks. Tensors are only read.
void host_call_add(MlirOperation module, MlirOperation at, HostFunction *function, void *data,
                   const MlirValue *buffers, int count);

/// Whether a symbol is one that such a call has added.
static inline bool is_host_call(const char *symbol) {
  return strstr(symbol, "mlirsh.host.");
}

/// Takes out of a lowered module what only bufferization needed, and translation would warn of.
void host_calls_tidy(MlirOperation module);

/// Makes them work in the module's translation.
void host_calls_bind(LLVMModuleRef code);

#endif
