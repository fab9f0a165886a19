// Running the steps of a recipe (see manager.h) on a job's module.
#ifndef MLIRSH_WORKER_IR_RUNNER_H
#define MLIRSH_WORKER_IR_RUNNER_H

#include "lib/worker/ir/manager.h"
#include "lib/worker/mlir/Pass.h"

/// Above this many ops, threads and verifying in another process pay for themselves.
enum { RUNNER_LARGE_MODULE = 1500 };

/// Runs one step, and leaves verifying it to runner_review. The answer has "seconds", and "passes",
/// the seconds of each pass in a step that holds several.
json_t *runner_run_step(Module *module, json_t *recipe, size_t index, GError **error);

/// The same for a result that is kept. If the step may read files, the answer has them as "reads".
json_t *runner_run_traced_step(Module *module, json_t *recipe, size_t index, GError **error);
/// Verifies the IR after `step` (null for the source), if that is on, and says whether the job may
/// go on. `census` gains "open" if the IR is valid only in the middle of a group of nested steps,
/// or "invalid", with diagnostic records, and "cause" if it is not valid.
bool runner_verify(Module *module, const json_t *step, json_t *census);

/// Takes the census and verifies. A review is such a census.
json_t *runner_review(Module *module, const json_t *step);

/// Sets the failure for a review that found invalid IR.
bool runner_refuse(const json_t *review, int number, GError **error);

/// Runs and reviews each step of a recipe. The answer is the last review, or an empty object.
json_t *runner_run_all(Module *module, json_t *recipe, GError **error);

/// Runs a manager with MLIR's own verifier as the settings have it, on one thread. `hooks` may be
/// null. The answer has the seconds of each step, by number.
json_t *runner_run_manager(Module *module, const Manager *manager, const MlirshPassHooks *hooks,
                           void *hook_data, GError **error);

/// Query: runs the recipe, and prints what it leaves in "style", whether it fails or not.
json_t *runner_query_wreck(Module *module, json_t *recipe, FILE *out, GError **error);

#endif
