// Definitions that have the name of a library's function, such as a user's own @expf or @malloc.
// Passes and LLVM's back end call such functions by name, and so would call the user's.
#ifndef MLIRSH_LOWER_CLASH_H
#define MLIRSH_LOWER_CLASH_H

#include "lib/engine/engine.h"

/// Query: gives each such definition another name. The answer has the new names by the old ones.
/// If there are any, the module goes to `out` as bytecode.
json_t *clash_query_rename(Module *module, json_t *unused, FILE *out, GError **error);

/// Query: fails if lowered IR needs a library's function under one of the old names in `renamed`.
json_t *clash_query_check(Module *module, json_t *renamed, FILE *out, GError **error);

/// The plan's result as `rewrite` writes it, with no steps; or `plan` itself if it writes nothing.
/// Its answer goes to `answer`.
Plan *plan_rewritten(Engine *engine, const Plan *plan, Query rewrite, json_t **answer,
                     GError **error);

#endif
