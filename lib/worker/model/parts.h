// What outline.c does to a model whose tensors have become buffers.
#ifndef MLIRSH_WORKER_MODEL_PARTS_H
#define MLIRSH_WORKER_MODEL_PARTS_H

#include "lib/worker/ir/walk.h"

/// Puts a call of product_run in the place of each linalg op that is such a sum.
void contractions_replace(MlirOperation module);

/// Allocates each buffer just before its first use and frees it after its last, if all are known.
void buffers_free_early(MlirOperation module);

/// The ops whose result is the buffer of their first operand, seen in another way.
#define VIEW_OPS                                                                                   \
  "memref.@(subview|cast|*_shape|reinterpret_cast|view|transpose|reshape|extract_strided_"         \
  "metadata|assume_alignment)"

#endif
