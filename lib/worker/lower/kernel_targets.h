// Where the kernels are, and what their device can do.
#ifndef MLIRSH_WORKER_LOWER_KERNEL_TARGETS_H
#define MLIRSH_WORKER_LOWER_KERNEL_TARGETS_H

#include <mlir-c/IR.h>

#include "lib/support/base.h"

/// The gpu.module ops under `root`, or else `root` alone; as op_list gives ops.
GPtrArray *kernel_holders(MlirOperation root);

/// Whether one of those has a target for shaders. Otherwise it is for OpenCL.
bool spirv_is_for_vulkan(MlirOperation holder);

#endif
