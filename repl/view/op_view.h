// Showing the answers of `inspect` and `blame` on standard output.
#ifndef MLIRSH_REPL_VIEW_OP_VIEW_H
#define MLIRSH_REPL_VIEW_OP_VIEW_H

#include "lib/pipeline/plan.h"

/// `op` is the answer of locate_query_inspect.
void op_show_tree(const json_t *op);

/// `blame` is the answer of blame_query for `plan`.
void op_show_blame(const json_t *blame, const Plan *plan);

#endif
