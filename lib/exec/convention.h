// Whether a lowered function takes and gives its values as values.h lays them out.
#ifndef MLIRSH_EXEC_CONVENTION_H
#define MLIRSH_EXEC_CONVENTION_H

#include "lib/exec/values.h"

/// Options such as bare pointers or a narrow index make it false. The arrays are of Value.
bool convention_is_default(MlirOperation function, const GArray *inputs, const GArray *outputs);

#endif
