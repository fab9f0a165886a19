// mlir-opt loads the dialects of the whole pipeline before the first pass, and some passes lean on
// a dialect that only a later one declares. A job loads them too, and tells the shell which later
// steps each result owes something to.
#ifndef MLIRSH_WORKER_IR_DIALECTS_H
#define MLIRSH_WORKER_IR_DIALECTS_H

#include "lib/worker/ir/module.h"

/// Loads what the slice's whole pipeline depends on.
bool dialects_load(Module *module, const Slice *slice, GError **error);

/// Call these around a step. The second gives `run` its lenders. It fails with FAILURE_STALE if the
/// step used a dialect that an earlier pipeline left loaded.
void dialects_begin_step(const char *text);
bool dialects_end_step(const Slice *slice, StepRun *run, GError **error);

#endif
