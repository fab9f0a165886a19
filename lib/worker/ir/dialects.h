// mlir-opt loads the dialects of the whole pipeline before the first pass, and some passes lean on
// a dialect that only a later one declares. A job loads them too, and tells the shell which later
// steps each result owes something to.
#ifndef MLIRSH_WORKER_IR_DIALECTS_H
#define MLIRSH_WORKER_IR_DIALECTS_H

#include "lib/worker/ir/module.h"

/// Loads what the slice's whole pipeline depends on.
bool dialects_load(Module *module, const Slice *slice, GError **error);

/// After the IR has moved to a new context.
void dialects_forget(void);

/// Before a built-in step. From then on the IR is mlirsh's own copy, and need not be mlir-opt's.
void dialects_accept_loaded(void);

/// Before a step. True if it matters which dialects the step uses. Then call one of the next two.
bool dialects_begin_step(const char *text);
/// For passes in this process.
void dialects_watch_use(const Module *module);
/// For passes that cannot be watched.
void dialects_assume_use(void);
/// Gives `run` its dialect_steps. It fails with FAILURE_STALE if the step used a dialect that an
/// earlier pipeline left loaded.
bool dialects_end_step(const Slice *slice, StepRun *run, GError **error);

#endif
