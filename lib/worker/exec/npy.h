// NumPy's file format for one array.
#ifndef MLIRSH_WORKER_EXEC_NPY_H
#define MLIRSH_WORKER_EXEC_NPY_H

#include "lib/worker/exec/values.h"

/// Sets the value's open sizes from the file, and gives its numbers in `cells`, an array of
/// uint64_t. It fails if the shape does not fit, or if the value's type would change a number.
bool npy_read(Value *value, const char *path, GArray *cells, GError **error);

#endif
