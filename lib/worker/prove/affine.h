// The meaning of affine maps and sets.
#ifndef MLIRSH_WORKER_PROVE_AFFINE_H
#define MLIRSH_WORKER_PROVE_AFFINE_H

#include "lib/worker/prove/encoder.h"

/// The least or the greatest result of a map of the present op, on its operands from `*first` on.
/// It moves `first` past those.
Lane affine_extreme(Encoder *encoder, const char *attribute, int *first, bool is_least);

/// Whether the operands of the present op, an affine.if, are in its set.
Lane affine_condition(Encoder *encoder);

#endif
