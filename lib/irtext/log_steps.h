// Sorting the dumps of a log into steps, one for each pass.
#ifndef MLIRSH_IRTEXT_LOG_STEPS_H
#define MLIRSH_IRTEXT_LOG_STEPS_H

#include "lib/irtext/log_dumps.h"

/// For each pass of the pipeline, in order, an array of its dumps. Those point into `dumps`.
GPtrArray *log_steps_group(const GArray *dumps);

#endif
