// Queries about ops by name or by line. Their arguments are a print style (see module_flags_new),
// which fixes the line numbers, with one more key.
#ifndef MLIRSH_WORKER_QUERIES_LOCATE_H
#define MLIRSH_WORKER_QUERIES_LOCATE_H

#include "lib/worker/ir/module.h"

/// For each op whose name matches the glob "pattern", writes its line, name, enclosing symbol and
/// text, parted by tabs.
json_t *locate_query_find(Module *module, json_t *style, FILE *out, GError **error);

/// Describes the op on "line": "name", "index" (in preorder), "text", "location", "symbol",
/// "operands", "results", "attributes", "successors" and "regions".
json_t *locate_query_inspect(Module *module, json_t *style, FILE *out, GError **error);

#endif
