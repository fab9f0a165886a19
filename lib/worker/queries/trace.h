// Runs that are watched: debug topics and IR printing. Both need the passes really to run, on one
// thread, in one unsplit pass manager.
#ifndef MLIRSH_WORKER_QUERIES_TRACE_H
#define MLIRSH_WORKER_QUERIES_TRACE_H

#include "lib/worker/ir/module.h"

/// A pattern's name without the namespaces that say nothing. It is kept for the process's life.
const char *trace_pattern_name(Span debug_name);

/// Backend.trace, for passes that run in this process.
bool trace_with_hooks(Module *module, const TraceRequest *request, StepTimes *reply,
                      GError **error);

#endif
