// Reading what the --opt tool writes to standard error.
#ifndef MLIRSH_WORKER_BACKEND_TOOL_MESSAGES_H
#define MLIRSH_WORKER_BACKEND_TOOL_MESSAGES_H

#include "lib/worker/ir/module.h"

/// Writes it to the job's log, with each diagnostic as a record and without a crash's stack.
void tool_messages_pass_on(const Module *module, Span messages);

/// Takes the report of --mlir-timing off the end of `*messages`. Gives the seconds that passes
/// took, or 0 if there is no report.
double tool_messages_take_timing(GBytes **messages);

#endif
