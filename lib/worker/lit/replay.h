// Running the session's own pipeline in the place of a lit test's mlir-opt.
#ifndef MLIRSH_WORKER_LIT_REPLAY_H
#define MLIRSH_WORKER_LIT_REPLAY_H

#include "lib/worker/ir/module.h"

/// Parses, runs and prints to `out`, once in a process. The recipe also has a "style",
/// mlir-opt's printing "flags", and these switches:
///   "verifies", "only-expected"  as -verify-diagnostics and its value
///   "merges-errors"              diagnostics are printed as mlir-opt prints them, for 2>&1
bool replay_run(Module *module, json_t *recipe, Span text, const char *name, FILE *out,
                GError **error);

#endif
