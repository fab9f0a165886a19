// The passes that `define NAME ! COMMAND` and `define NAME < FILE` make, as MLIR external passes.
#ifndef MLIRSH_WORKER_IR_DEFINED_PASS_H
#define MLIRSH_WORKER_IR_DEFINED_PASS_H

#include <mlir-c/Pass.h>

#include "lib/worker/ir/module.h"

/// The pass borrows the definition.
MlirPass defined_pass_new(Module *module, const Definition *definition, const char *options);

/// Pipes `input` through a definition's command. What it writes to standard error is passed on.
GBytes *defined_pass_pipe(const char *command, Span input, GError **error);

#endif
