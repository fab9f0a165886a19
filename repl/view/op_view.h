// Showing the answers of `inspect` and `blame` on standard output.
#ifndef MLIRSH_REPL_VIEW_OP_VIEW_H
#define MLIRSH_REPL_VIEW_OP_VIEW_H

#include "lib/pipeline/plan.h"
#include "lib/protocol/messages.h"

void op_show_tree(const OpInfo *op);
/// The same as `--json` has it.
json_t *op_tree_json(const OpInfo *op);

void op_show_blame(const Blame *blame, const Plan *plan);
void op_show_why(const Why *why, const Plan *plan, int step);

#endif
