// Keeping large constants out of LLVM, which would turn each of their numbers into an object.
#ifndef MLIRSH_WORKER_JIT_WEIGHTS_H
#define MLIRSH_WORKER_JIT_WEIGHTS_H

#include "lib/protocol/record.h"
#include "lib/worker/ir/walk.h"
#include <llvm-c/Types.h>

typedef struct {
  const char *symbol;
  Span bytes;
} Weight;
typedef LIST_OF(Weight) Weights;

/// If a lowered module has large constants, takes them out of their globals.
Weights weights_detach(MlirOperation module);

/// These two give them back to the module's translation. The first makes each that is constant an
/// address in this process.
void weights_bind(LLVMModuleRef code, Weights weights);
void weights_embed(LLVMModuleRef code, Weights weights);

/// From now on a program that writes to one of them crashes, as it would in any other JIT.
void weights_protect(Weights weights);

#endif
