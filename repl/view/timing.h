// The table that `timing on` shows.
#ifndef MLIRSH_REPL_VIEW_TIMING_H
#define MLIRSH_REPL_VIEW_TIMING_H

#include "lib/support/base.h"

/// Each row has "step", "text", "seconds", "reused" and perhaps "passes".
void timing_report(const json_t *rows);

#endif
