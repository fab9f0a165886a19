// The whole terminal, through ncurses: taking it, giving it back, keys and styled text.
#ifndef MLIRSH_REPL_BROWSE_SCREEN_H
#define MLIRSH_REPL_BROWSE_SCREEN_H

#include "repl/view/terminal.h"

/// A key is a Unicode character, or one of these.
enum {
  PRESS_NOTHING = -100,
  PRESS_LEAVE, ///< Ctrl-C, or the terminal is gone.
  PRESS_OTHER,
  PRESS_UP,
  PRESS_DOWN,
  PRESS_LEFT,
  PRESS_RIGHT,
  PRESS_PAGE_UP,
  PRESS_PAGE_DOWN,
  PRESS_HOME,
  PRESS_END,
  PRESS_ENTER,
  PRESS_BACKSPACE,
  PRESS_ESCAPE,
};

/// A part of one row.
typedef struct {
  int row;
  int column;
  int width;
} Strip;

/// Until screen_close, a signal that ends or stops the shell restores the terminal first.
bool screen_open(GError **error);
void screen_close(void);

/// With `wait` it waits a moment for one; a signal may cut that short.
int screen_key(bool wait);

/// Starts a blank picture, and gives the size that the window has now.
TerminalSize screen_begin(void);
/// Draws a line as repl/view/style.h makes it, less its first `skip` columns.
void screen_put(Strip strip, const char *styled, int skip);
void screen_highlight(Strip strip);
void screen_divide(int column, int rows);
void screen_show(void);
/// Makes the next picture replace whatever is on the terminal.
void screen_forget(void);

/// How many columns such a line takes.
int screen_width(const char *styled);

#endif
