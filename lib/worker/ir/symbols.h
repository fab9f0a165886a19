// The names of what lies at an address of a program or library.
#ifndef MLIRSH_WORKER_IR_SYMBOLS_H
#define MLIRSH_WORKER_IR_SYMBOLS_H

#include <stdint.h>

/// The file to read for a loaded object, whose name is empty if it is the program.
const char *symbols_path(const char *object);

/// The mangled name of the function or data at an address of an ELF file, or null.
char *symbols_find(const char *path, uintptr_t address);

/// FILE:LINE of the code there, if the file has debug information; or null.
char *symbols_find_line(const char *path, uintptr_t address);

/// The name of a C++ function, without anonymous namespaces, template arguments and the parameters
/// of enclosing functions. Null for any other symbol.
char *symbols_function_name(const char *symbol);

#endif
