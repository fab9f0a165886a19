// The passes that `define NAME ! COMMAND` and `define NAME < FILE` make, as MLIR external passes.
#ifndef MLIRSH_WORKER_IR_DEFINED_PASS_H
#define MLIRSH_WORKER_IR_DEFINED_PASS_H

#include <mlir-c/Pass.h>

#include "lib/worker/ir/module.h"

/// `definition` is an entry of a recipe's "definitions".
MlirPass defined_pass_new(Module *module, const char *name, json_t *definition);

/// Pipes `input` through a definition's command. What it writes to standard error is passed on.
GBytes *defined_pass_pipe(const char *command, Span input, GError **error);

/// Query: checks that the definition given holds PDL patterns or a transform sequence.
json_t *defined_pass_query_check(Module *module, json_t *definition, FILE *out, GError **error);

#endif
