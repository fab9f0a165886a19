// The table that `timing on` shows.
#ifndef MLIRSH_REPL_VIEW_TIMING_H
#define MLIRSH_REPL_VIEW_TIMING_H

#include "lib/support/base.h"

enum { TIMING_BAR_WIDTH = 16 };

/// A bar that is full for `longest`, padded to that width, and a space.
char *timing_bar(double seconds, double longest);

/// Each row has "step", "text", "seconds", "reused" and perhaps "passes".
void timing_report(const json_t *rows);

#endif
