// mlir-opt loads the dialects of the whole pipeline before the first pass, and some passes lean on
// a dialect that only a later one declares. A job loads them too, and tells the shell which later
// steps each result owes something to.
#ifndef MLIRSH_WORKER_IR_DIALECTS_H
#define MLIRSH_WORKER_IR_DIALECTS_H

#include "lib/worker/ir/module.h"

/// Loads what the recipe's whole pipeline depends on.
bool dialects_load(Module *module, json_t *recipe, GError **error);

/// Call these around a step. The second gives the texts of the steps in the recipe's pipeline whose
/// dialects it used, or null if there are none. If it used one that an earlier pipeline left
/// loaded, `error` is set to a FAILURE_STALE.
void dialects_begin_step(const char *text);
json_t *dialects_end_step(json_t *recipe, GError **error);

#endif
