// Running passes while following which step and pass it is in, and for how long.
#ifndef MLIRSH_WORKER_IR_WATCH_H
#define MLIRSH_WORKER_IR_WATCH_H

#include "lib/worker/ir/manager.h"
#include "lib/worker/mlir/Rewrite.h"
#include "lib/worker/mlir/RewriteDrivers.h"

/// Around each pass on each op, as for MlirshPassHooks. The name is interned.
typedef struct {
  void (*before)(const void *pass, const char *name, MlirOperation op, void *data);
  void (*after)(const char *name, MlirOperation op, bool failed, void *data);
} PassHooks;

/// Each of the hooks may be null.
typedef struct {
  bool verifies; ///< MLIR verifies after each pass.
  const PassHooks *passes;
  const MlirshRewriteHooks *rewrites;
  const MlirshDriverHooks *drivers;
  /// Whether the hooks could hear late of what changes nothing, until the next event that does.
  bool (*can_wait)(void *data);
  void *hook_data;
  json_t *step_seconds; ///< If given, it gains the seconds of each step, by number.
  json_t *pass_seconds; ///< The same for each pass, by name.
} WatchOptions;

/// Runs some `passes`. A failure names the step and the pass.
typedef bool WatchedRun(Module *module, const void *passes, WatchOptions options, GError **error);

/// That for a Manager. No thread is left afterwards.
WatchedRun watch_run;

/// For writing another. Set the first four fields, and leave the others zero.
typedef struct {
  Module *module;
  const Manager *manager; ///< Null if all the passes are of one step.
  WatchOptions options;
  int step;
  int running; ///< More than one with threads, or inside a pass that runs others.
  double started;
  FailureDetail failed;
} Watch;

void watch_before_pass(Watch *watch, const void *pass, const char *name, MlirOperation op);
void watch_after_pass(Watch *watch, const void *pass, const char *name, MlirOperation op,
                      bool failed);
/// Fails unless the run went well.
bool watch_conclude(const Watch *watch, bool ok, GError **error);

#endif
