// What a run leaves in public variables, which is compared like printed output.
#ifndef MLIRSH_WORKER_CHECK_GLOBALS_H
#define MLIRSH_WORKER_CHECK_GLOBALS_H

#include "lib/worker/guards/marks.h"

/// Appends a line for each of these that holds numbers. Gives the worst mark among them.
Mark globals_describe(const char *const *names, GString *out);

#endif
