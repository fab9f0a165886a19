// Running a step with its rewrites numbered, and abandoning it after one of them.
#ifndef MLIRSH_WORKER_IR_COUNTER_H
#define MLIRSH_WORKER_IR_COUNTER_H

#include "lib/worker/ir/numbering.h"
#include "lib/worker/ir/watch.h"
#include "lib/worker/mlir/Rewrite.h"

typedef struct {
  const MlirshRewriteHooks *hooks; ///< Hears of every attempt. May be null, as may each function.
  void (*rewrite)(const Rewrite *rewrite, void *data); ///< May be null.
  void *data;
  int start; ///< `at_start` is called when the rewrite with this Rewrite.start is about to begin.
  void (*at_start)(void *data);
  void (*visited)(MlirOperation op, void *data); ///< By the greedy driver. May be null.
  void (*converted)(void *data); ///< A dialect conversion has committed its work. May be null.
  void (*legality)(MlirOperation op, MlirshLegality legality, void *data); ///< May be null.
  bool changes_ops; ///< So it must hear of each event as it happens.
} RewriteObserver;

/// For the steps that this job runs from now on. Null ends it. It must last until then.
void counter_observe(const RewriteObserver *observer);

/// Whether a step has to be run by counter_run, and so on one thread.
bool counter_is_needed(const SliceStep *step);
/// Calls `run` with more hooks. If the step is abandoned, it sets `abandoned`, and the passes must
/// not be used again or freed.
bool counter_run(Module *module, WatchedRun *run, const void *passes, WatchOptions options,
                 int stop, bool *abandoned, GError **error);

/// The number of the rewrite that a change made now belongs to.
int counter_next_number(void);
/// Where the transform op that is being applied stands, or null.
const char *counter_script_line(void);
/// The op that the outermost pass is running on, with all that is in it.
MlirOperation counter_scope(void);
/// For an observer: abandons the step as soon as the present rewrite is complete.
void counter_stop(void);

#endif
