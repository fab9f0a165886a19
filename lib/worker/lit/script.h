// Runs a RUN line as lit's own shell does, but starts no program and writes no file.
#ifndef MLIRSH_WORKER_LIT_SCRIPT_H
#define MLIRSH_WORKER_LIT_SCRIPT_H

#include "lib/worker/lit/stage.h"

typedef struct {
  GError *failure; ///< Why the line fails, or null if it passes.
  GArray *parts;   ///< The parts of the test that the failure points into, if any.
  GString *log;    ///< What the failing program wrote to standard error.
} Outcome;

/// False, with an error, only if the line has no verdict.
bool script_run_line(LitRun *run, const char *line, Outcome *outcome, GError **error);

#endif
