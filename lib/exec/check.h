// Finding the step that changes what a program does.
#ifndef MLIRSH_EXEC_CHECK_H
#define MLIRSH_EXEC_CHECK_H

#include "lib/engine/engine.h"

/// Executes the source and each step on the same arguments. Gives a row for each as far as it got,
/// with "step", "state" and perhaps "reason". A state is "reference", "same", "unchanged" (the IR
/// is that of a step that was checked), "unchecked" or "differs". For the last, `error` is set too,
/// to a FAILURE_CHECK that names the step.
/// `order` may be null.
json_t *check_plan(Engine *engine, const Plan *plan, const CheckOrder *order, GError **error);

#endif
