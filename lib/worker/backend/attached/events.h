// Running passes in the twin, and giving what it says of them to the hooks.
#ifndef MLIRSH_WORKER_BACKEND_ATTACHED_EVENTS_H
#define MLIRSH_WORKER_BACKEND_ATTACHED_EVENTS_H

#include "lib/worker/ir/watch.h"

typedef struct {
  const char *pipeline; ///< Without its anchor. For a replay, the moments.
  json_t *reads;        ///< If given, it gains the files that the passes read.
  bool nest_goes_on;    ///< As in a SliceStep.
  bool has_threads;     ///< Not with hooks.
} TwinPasses;

/// That for TwinPasses.
WatchedRun events_run;

#endif
