// The terminal's size and abilities, and the pager.
#ifndef MLIRSH_REPL_VIEW_TERMINAL_H
#define MLIRSH_REPL_VIEW_TERMINAL_H

#include "lib/support/text.h"

typedef struct {
  int rows;
  int columns;
} TerminalSize;

/// As it is now; $COLUMNS or a usual size where there is no terminal.
TerminalSize terminal_size(void);

/// Whether it understands escape sequences.
bool terminal_is_capable(void);

/// Breaks the lines of `text` between words, so that they fit the screen. The first starts at
/// `column`, and what is moved down gets `indent`. A line that starts with a space is quoted text,
/// and one that starts with `exec @` is to be copied, so those stay whole.
char *terminal_wrap(const char *text, int column, int indent);

/// Shows text in the pager if it would overflow the screen. False if it has not been shown.
bool terminal_page(Span text);

#endif
