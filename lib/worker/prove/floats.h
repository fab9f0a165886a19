// The meaning of arith's ops on floats. Where an op may give one of several results, a reference
// gives one of them, and what is compared with it must be right for all.
#ifndef MLIRSH_WORKER_PROVE_FLOATS_H
#define MLIRSH_WORKER_PROVE_FLOATS_H

#include "lib/worker/prove/encoder.h"

bool floats_know(MlirOperation op);

/// Encodes the present op, which is one of those, or refuses it.
bool floats_encode(Encoder *encoder);

/// The lanes of a value of any type, where all NaNs are the same.
Lanes floats_canonical(MlirType type, Lanes lanes);

#endif
