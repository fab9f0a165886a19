// Whether a lowered function takes and gives its values as values.h lays them out.
#ifndef MLIRSH_WORKER_EXEC_CONVENTION_H
#define MLIRSH_WORKER_EXEC_CONVENTION_H

#include "lib/worker/exec/values.h"

/// Options such as bare pointers or a narrow index make it false.
bool convention_is_default(MlirOperation function, const Value *inputs, int input_count,
                           const Value *outputs, int output_count);

#endif
