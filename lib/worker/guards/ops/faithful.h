// Keeping the lowering of a guarded copy from changing what its ops mean.
#ifndef MLIRSH_WORKER_GUARDS_OPS_FAITHFUL_H
#define MLIRSH_WORKER_GUARDS_OPS_FAITHFUL_H

#include <mlir-c/IR.h>

/// Hides constant operands from LLVM's builder, which would fold the ops of the LLVM dialect
/// and forget their flags.
void faithful_hide_constants(MlirOperation root);

#endif
