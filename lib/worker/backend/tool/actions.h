// Reading what a tool writes under --log-actions-to. It names each pass that runs and each pattern
// that is tried, but not whether the pattern applied.
#ifndef MLIRSH_WORKER_BACKEND_TOOL_ACTIONS_H
#define MLIRSH_WORKER_BACKEND_TOOL_ACTIONS_H

#include <stdio.h>

#include "lib/protocol/messages.h"

/// Writes the lines of those debug topics.
void tool_actions_report(Span log, const char *const *topics, FILE *out);

/// The name, op and location of each attempt in a log whose ops are generic and have locations.
RewriteList tool_actions_attempts(Span log);

#endif
