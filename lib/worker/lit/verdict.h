// Lit's verdict on a test, and on each of its parts.
#ifndef MLIRSH_WORKER_LIT_VERDICT_H
#define MLIRSH_WORKER_LIT_VERDICT_H

#include "lib/worker/ir/module.h"

/// Query, on no module. `test` is what lit_read_directives gives, with its "path", its "file" and
/// the "part" to judge, or 0 for all. With a "recipe" (see replay.h), that runs on "text" in the
/// place of mlir-opt. It fails unless the test passes. The answer lists what was "checked", and may
/// name "others", the parts that had to be left out.
json_t *verdict_query(Module *module, json_t *test, FILE *out, GError **error);

#endif
