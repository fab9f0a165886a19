// The rows of `list`, as text and as JSON.
#ifndef MLIRSH_REPL_VIEW_LIST_VIEW_H
#define MLIRSH_REPL_VIEW_LIST_VIEW_H

#include "lib/session/row.h"

/// Null if the state is not known.
const char *step_state_name(StepState state);

/// `rows` holds a StepRow for each step, and `steps` the numbers of those to show. Dots come before
/// the one at `gap`, unless that is 0.
void list_show(const GArray *rows, const GArray *steps, guint gap, bool with_options);

#endif
