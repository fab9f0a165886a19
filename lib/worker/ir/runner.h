// Running and verifying the steps of a slice, on any back end.
#ifndef MLIRSH_WORKER_IR_RUNNER_H
#define MLIRSH_WORKER_IR_RUNNER_H

#include "lib/worker/ir/module.h"

void step_run_clear(StepRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StepRun, step_run_clear)

/// Runs one step, and leaves verifying it to runner_verify.
bool runner_run_step(Module *module, const Slice *slice, const SliceStep *step, StepRun *run,
                     GError **error);
/// The same for a result that is kept, which has to know the files that it was made from.
bool runner_run_traced_step(Module *module, const Slice *slice, const SliceStep *step, StepRun *run,
                            GError **error);

/// Verifies the IR after `step`, if that is on, and notes the verdict in its census. It says
/// whether the job may go on.
bool runner_verify(Module *module, const SliceStep *step, Census *census);

/// Runs and verifies each step. `last` gets the census after the last, if there is one.
bool runner_run_all(Module *module, const Slice *slice, Census *last, GError **error);

#endif
