// Guards end a run where the program does something undefined, and say which op did it. They are
// calls that are added to its LLVM IR, before any optimisation.
#ifndef MLIRSH_WORKER_EXEC_GUARDS_H
#define MLIRSH_WORKER_EXEC_GUARDS_H

#include <llvm-c/Types.h>

/// Adds the guards to the translation of a module that has been through `sites_number_ops`.
void guards_add(LLVMModuleRef code);

#endif
