// The meaning of the ops that move and combine the lanes of vectors.
#ifndef MLIRSH_WORKER_PROVE_VECTORS_H
#define MLIRSH_WORKER_PROVE_VECTORS_H

#include "lib/worker/prove/encoder.h"

/// Encodes the present op, or refuses it.
bool vectors_encode(Encoder *encoder);

#endif
