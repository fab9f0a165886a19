// Runs that are watched: debug topics and IR printing. Both need the passes really to run, on one
// thread, in one unsplit pass manager.
#ifndef MLIRSH_WORKER_QUERIES_TRACE_H
#define MLIRSH_WORKER_QUERIES_TRACE_H

#include "lib/worker/ir/watch.h"

/// Calls `run` with the hooks that the topics need.
bool trace_run(Module *module, WatchedRun *run, const void *passes, const char *const *topics,
               StepTimes *reply, GError **error);

/// Backend.trace, for passes that run in this process.
bool trace_with_hooks(Module *module, const TraceRequest *request, StepTimes *reply,
                      GError **error);

#endif
