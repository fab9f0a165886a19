// Running steps in the --opt tool.
#ifndef MLIRSH_WORKER_BACKEND_TOOL_STEP_H
#define MLIRSH_WORKER_BACKEND_TOOL_STEP_H

#include "lib/worker/ir/module.h"

bool tool_run_step(Module *module, const Slice *slice, const SliceStep *step, StepRun *run,
                   GError **error);

/// Runs a part of a step that is a user's program.
bool tool_run_defined(Module *module, const Step *part, const Definition *definition, StepRun *run,
                      GError **error);

/// The flag that runs the steps of a slice, but for defined passes.
char *tool_pipeline_flag(const Slice *slice);

/// A partial step with a `stop` of K + 1 makes the first K of these.
bool tool_list_attempts(Module *module, const Slice *slice, Attempts *attempts, GError **error);

#endif
