// The names of C++ functions.
#ifndef MLIRSH_WORKER_MLIR_DEMANGLE_H
#define MLIRSH_WORKER_MLIR_DEMANGLE_H

#ifdef __cplusplus
extern "C" {
#endif

/// The qualified name, without result and parameters, for the caller to free. Null if the symbol is
/// not that of a C++ function.
char *mlirshDemangleFunction(const char *symbol);

/// The name of a mangled type, for the caller to free; or null.
char *mlirshDemangleType(const char *type);

#ifdef __cplusplus
}
#endif
#endif
