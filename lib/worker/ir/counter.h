// Numbering the rewrites of a step, and abandoning the step after one of them.
#ifndef MLIRSH_WORKER_IR_COUNTER_H
#define MLIRSH_WORKER_IR_COUNTER_H

#include "lib/protocol/rewrite_kind.h"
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
} RewriteObserver;

/// The name of that kind of rewrite.
#define ERASE_DEAD_OP "erase dead op"

/// For the steps that this job runs from now on. Null ends it. It must last until then.
void counter_observe(const RewriteObserver *observer);

/// Whether a step has to be run by counter_run, and so on one thread.
bool counter_is_needed(const SliceStep *step);
/// Like watch_run. If the step is abandoned, it sets `abandoned`, and the manager must not be used
/// again or freed.
bool counter_run(Module *module, const Manager *manager, WatchOptions options, int stop,
                 bool *abandoned, GError **error);

/// The number of the rewrite that a change made now belongs to.
int counter_next_number(void);
/// Where the transform op that is being applied stands, or null.
const char *counter_script_line(void);
/// The op that the outermost pass is running on.
MlirOperation counter_scope(void);
/// For an observer: abandons the step as soon as the present rewrite is complete.
void counter_stop(void);

#endif
