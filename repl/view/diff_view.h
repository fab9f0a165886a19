// Showing a diff on standard output.
#ifndef MLIRSH_REPL_VIEW_DIFF_VIEW_H
#define MLIRSH_REPL_VIEW_DIFF_VIEW_H

#include "lib/irtext/diff.h"

void diff_show_unified(const Diff *diff);

/// In two columns. Long lines wrap, so that no change is cut off.
void diff_show_side_by_side(const Diff *diff);

#endif
