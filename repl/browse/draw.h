// Drawing the two panes and the help line.
#ifndef MLIRSH_REPL_BROWSE_DRAW_H
#define MLIRSH_REPL_BROWSE_DRAW_H

#include "repl/browse/browser.h"

/// It also notes the window's size, and scrolls the selection into view.
void browser_draw(Browser *browser);

/// The column of a line at which its byte `at` is drawn.
int draw_column_of(const Line *line, const char *at);

#endif
