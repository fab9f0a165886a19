// Where the functions that a kernel for an NVIDIA GPU calls come from.
#ifndef MLIRSH_WORKER_EMIT_DEVICE_MATH_H
#define MLIRSH_WORKER_EMIT_DEVICE_MATH_H

#include <llvm-c/Core.h>
#include <mlir-c/IR.h>

#include "lib/support/error.h"

/// A string field of a gpu.module's #nvvm.target, or `usual` if it is not given.
const char *nvvm_target_field(MlirOperation kernels, const char *name, const char *usual);

/// Defines those functions of libdevice that the chip computes exactly, and leaves to libdevice the
/// intrinsics that it does not.
void device_choose_math(LLVMModuleRef ir);

/// The files of bitcode to link: those that the gpu.module ops name, and libdevice if `ir` needs it
/// and one is found.
GPtrArray *device_libraries(LLVMModuleRef ir, const GPtrArray *kernels);

/// Fails on a symbol that ptxas would not find, or could not read.
bool device_check_symbols(LLVMModuleRef ir, GError **error);

#endif
