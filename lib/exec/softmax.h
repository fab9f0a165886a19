// MLIR can take linalg.softmax apart only on tensors, and has no pass that moves it onto them.
#ifndef MLIRSH_EXEC_SOFTMAX_H
#define MLIRSH_EXEC_SOFTMAX_H

#include "lib/ir/module.h"

/// Query: computes each softmax of memrefs on tensors. If there is one, the module goes to `out` as
/// bytecode.
json_t *softmax_query_use_tensors(Module *module, json_t *unused, FILE *out, GError **error);

#endif
