// The names that values have in the print of a back end that keeps its dialects to itself.
#ifndef MLIRSH_WORKER_QUERIES_VALUE_NAMES_H
#define MLIRSH_WORKER_QUERIES_VALUE_NAMES_H

#include "lib/worker/ir/line_map.h"

/// By the `ptr` of each value that the print shows. The module is reread for it; see module_reread.
GHashTable *value_names_read(Module *module, const PrintStyle *style, GError **error);
/// Those that can be told without reading the print.
GHashTable *value_names_of_results(const LineMap *map);

#endif
