// The table that `check` shows.
#ifndef MLIRSH_REPL_VIEW_CHECK_VIEW_H
#define MLIRSH_REPL_VIEW_CHECK_VIEW_H

#include "lib/pipeline/plan.h"

/// `report` is what check_plan or check_pair gave. `against`, if given, names the first of the
/// pair.
void check_show(const json_t *report, const Plan *plan, const char *against);

#endif
