// Running the session's own pipeline in the place of a lit test's mlir-opt.
#ifndef MLIRSH_WORKER_LIT_REPLAY_H
#define MLIRSH_WORKER_LIT_REPLAY_H

#include "lib/worker/ir/module.h"

/// Parses, runs and prints to `out`, once in a process.
bool replay_run(Module *module, const StandIn *stand_in, const char *name, FILE *out,
                GError **error);

#endif
