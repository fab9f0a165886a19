// A log as people copy it, from a CI page, a test runner or a terminal, made as the tool wrote it.
#ifndef MLIRSH_LOG_CLEAN_H
#define MLIRSH_LOG_CLEAN_H

#include "lib/support/text.h"

#define LOG_HEADING "IR Dump "

/// Where the next LOG_HEADING of a dump is, or null.
const char *log_next_heading(Span text);

/// The log without colour codes, carriage returns, padding and whatever stands before each line.
/// Null if the IR cannot be told from what was added to it.
GBytes *log_clean(GBytes *log, const char *name, GError **error);

#endif
