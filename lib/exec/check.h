// Finding the step that changes what a program does.
#ifndef MLIRSH_EXEC_CHECK_H
#define MLIRSH_EXEC_CHECK_H

#include "lib/exec/subject.h"

/// Executes the source and each step on the same inputs. `order` may be null. The report has
/// "steps" and "functions" as docs/protocols.md describes them, as far as it got; it is null if it
/// could not start. A difference is a FAILURE_CHECK, whose cause is "@function". That names a step
/// only if the step is at fault. If the step before it was compared too, `accused`, which may be
/// null, gets the function for the caller to keep.
json_t *check_plan(Engine *engine, const Plan *plan, const CheckOrder *order, Subject **accused,
                   GError **error);

/// The same for just the results of two plans. No step is blamed.
json_t *check_pair(Engine *engine, const Plan *before, const Plan *after, const CheckOrder *order,
                   GError **error);

#endif
