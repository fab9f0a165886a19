// Formulas for the math ops that MLIR cannot lower to a target, or only approximates there.
#ifndef MLIRSH_WORKER_LOWER_FORMULAS_H
#define MLIRSH_WORKER_LOWER_FORMULAS_H

#include <mlir-c/IR.h>

#include "lib/support/base.h"

typedef enum {
  FOR_HOST = 1 << 0,
  FOR_NVVM = 1 << 1,
  FOR_C = 1 << 2,
  FOR_OPENCL = 1 << 3,
  FOR_VULKAN = 1 << 4,
  FOR_ROCDL = 1 << 5,
} Platform;

/// The texts of functions that could stand for `op`, the best first. One may be invalid for the
/// types of this op.
GPtrArray *formulas_for(MlirOperation op, Platform platform);

#endif
