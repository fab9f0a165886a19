// Names for the frames that a dead worker left. This runs in the shell.
#ifndef MLIRSH_WORKER_STACK_H
#define MLIRSH_WORKER_STACK_H

#include <sys/types.h>

#include "lib/support/error.h"

/// Adds the worker's stack, if it left one, to the message and the detail of a failure. An address
/// is looked up only once, so a crash that was seen before costs next to nothing.
void stack_explain(pid_t pid, GError **error);

#endif
