// The names that values have in the print of a back end that keeps its dialects to itself.
#ifndef MLIRSH_WORKER_QUERIES_VALUE_NAMES_H
#define MLIRSH_WORKER_QUERIES_VALUE_NAMES_H

#include "lib/worker/ir/module.h"

/// By the `ptr` of each value that the print shows. The module is reread for it; see module_reread.
GHashTable *value_names_read(Module *module, const PrintStyle *style, GError **error);

#endif
