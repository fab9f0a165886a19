// Showing the rewrite that a search inside a step has found; see lib/reduce/guilty.h.
#ifndef MLIRSH_REPL_VIEW_GUILTY_VIEW_H
#define MLIRSH_REPL_VIEW_GUILTY_VIEW_H

#include "repl/view/output.h"

/// Shows the report, which it takes, and makes it the result "rewrite". Without one it says why.
void guilty_show(json_t *report, const GError *failure);

/// The same as advice on a failure, for a command whose standard output is for IR.
void guilty_advise(json_t *report, GError **error);

#endif
