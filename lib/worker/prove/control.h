// The meaning of functions, branches and loops.
#ifndef MLIRSH_WORKER_PROVE_CONTROL_H
#define MLIRSH_WORKER_PROVE_CONTROL_H

#include "lib/worker/prove/encoder.h"

/// The func.func of this name at the top of the module. It refuses, and gives a null op, unless
/// that is valid and has a body.
MlirOperation control_find_function(Encoder *encoder, const char *name);

/// Encodes a call. It gives no results if every path has undefined behaviour.
bool control_call(Encoder *encoder, MlirOperation function, LanesList arguments,
                  LanesList *results);

#endif
