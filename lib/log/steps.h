// Sorting the dumps of a log into steps, one for each pass.
#ifndef MLIRSH_LOG_STEPS_H
#define MLIRSH_LOG_STEPS_H

#include "lib/log/dumps.h"

typedef struct {
  Span pass;
  GPtrArray *dumps;  ///< One of the whole module, or one for each op that the pass ran on.
  GPtrArray *unseen; ///< The dumps before the pass of ops whose result the log lacks; or null.
} LogStep;

/// For each pass of the pipeline, in order, an array of its dumps. Those point into `dumps`.
GPtrArray *log_steps_group(const GArray *dumps);

#endif
