// Counting the float operations of a call from the function's linalg ops.
#ifndef MLIRSH_WORKER_EXEC_OPERATIONS_H
#define MLIRSH_WORKER_EXEC_OPERATIONS_H

#include <mlir-c/IR.h>

/// 0 if they do none, or if the count could be wrong: for a dynamic size or trip count, a branch,
/// or arithmetic that is not spelt out, as in a softmax.
/// `symbols` starts null, and is kept for all the functions of a module; the caller destroys it.
double operations_of(MlirOperation function, MlirSymbolTable *symbols);

#endif
