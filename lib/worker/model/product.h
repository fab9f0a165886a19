// Sums of products of f32, such as matmuls and convolutions. Each sum takes its terms in the order
// of the loops, and rounds each product, so the bits are those of the plain loops.
#ifndef MLIRSH_WORKER_MODEL_PRODUCT_H
#define MLIRSH_WORKER_MODEL_PRODUCT_H

#include "lib/support/base.h"

enum { PRODUCT_LOOPS = 12 };
enum { LEFT, RIGHT, SUM, PRODUCT_OPERANDS };

/// sum[...] += left[...] * right[...], in a nest of loops.
typedef struct {
  int count;
  struct {
    int64_t extent;
    int64_t strides[PRODUCT_OPERANDS]; ///< In numbers.
    bool is_summed;
  } loops[PRODUCT_LOOPS];
  float *data[PRODUCT_OPERANDS];
} Product;

void product_run(const Product *product);

#endif
