// Stand-ins for functions that a program declares and no library defines. One takes only numbers,
// notes its arguments, and returns a small number that follows from its name and its integers.
#ifndef MLIRSH_WORKER_JIT_STUBS_H
#define MLIRSH_WORKER_JIT_STUBS_H

#include "lib/worker/jit/builder.h"

/// Gives a body to each of `names` that needs one and can have one.
void stubs_add(LLVMModuleRef code, const GPtrArray *names, const GPtrArray *libraries);

/// Moves a line for each call into `printed`. They are sorted, since a pass may reorder the
/// iterations of a parallel loop.
void stubs_take_calls(GString *printed);

#endif
