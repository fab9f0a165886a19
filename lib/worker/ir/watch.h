// Running a pass manager while following which step and pass it is in, and for how long.
#ifndef MLIRSH_WORKER_IR_WATCH_H
#define MLIRSH_WORKER_IR_WATCH_H

#include "lib/worker/ir/manager.h"
#include "lib/worker/mlir/Pass.h"

typedef struct {
  bool verifies;                ///< MLIR verifies after each pass.
  const MlirshPassHooks *hooks; ///< May be null.
  void *hook_data;
  json_t *step_seconds; ///< If given, it gains the seconds of each step, by number.
  json_t *pass_seconds; ///< The same for each pass, by name.
} WatchOptions;

/// A failure names the step and the pass. No thread is left afterwards.
bool watch_run(Module *module, const Manager *manager, WatchOptions options, GError **error);

#endif
