// Taking IR through LLVM's optimiser and back ends, into a file's contents.
#ifndef MLIRSH_WORKER_EMIT_CODEGEN_H
#define MLIRSH_WORKER_EMIT_CODEGEN_H

#include "lib/worker/ir/module.h"

/// LLVM IR, bitcode, assembly or an object, for this machine's processor as the JIT has it.
bool codegen_for_host(Module *module, const EmitRequest *request, FILE *out, GError **error);

/// The PTX of one or more gpu.module ops, for the target of the first.
bool codegen_ptx(Module *module, const GPtrArray *kernels, int level, FILE *out, GError **error);

#endif
