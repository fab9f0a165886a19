// A job that waits for a debugger and then runs a step.
#ifndef MLIRSH_WORKER_QUERIES_DEBUGGEE_H
#define MLIRSH_WORKER_QUERIES_DEBUGGEE_H

#include "lib/worker/ir/module.h"

/// Query for engine_hold: once let go, it runs the recipe when the debugger has done what
/// debuggee_gdb_commands says.
json_t *debuggee_query(Module *module, json_t *recipe, FILE *out, GError **error);

/// The GDB commands that bring such a job to a stop just before its step.
GStrv debuggee_gdb_commands(void);

#endif
