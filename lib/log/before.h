// Logs that have only the IR before each pass, such as Triton's. What a pass left is what the next
// pass on the same op was given.
#ifndef MLIRSH_LOG_BEFORE_H
#define MLIRSH_LOG_BEFORE_H

#include "lib/log/steps.h"

/// Fills `steps` with the source, and with the result of each pass of `groups` up to the last one
/// that the log shows. Text that had to be put together is added to `texts`.
void log_before_add_steps(GArray *steps, const GPtrArray *groups, GPtrArray *texts);

#endif
