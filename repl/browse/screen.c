#include "repl/browse/screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#include "lib/support/error.h"
#include "lib/support/file.h"
#include "lib/support/interrupt.h"

#undef columns // term.h has a macro for each capability.

enum { WAIT_MILLISECONDS = 250, ESCAPE_MILLISECONDS = 50, COLOR_COUNT = 8 };

// ncurses would handle some of these, but for good, and in every worker that is forked meanwhile.
static const int signals[] = {SIGINT,  SIGWINCH, SIGTSTP, SIGTERM, SIGHUP,
                              SIGQUIT, SIGABRT,  SIGSEGV, SIGBUS};

static struct {
  SCREEN *screen;
  TERMINAL *readline_terminal;
  pid_t owner;
  struct termios modes; // As they were found.
  GString *entering;    // What switches the terminal to the full screen.
  GString *leaving;     // And back. It is made beforehand, as a handler may not call ncurses.
  struct sigaction usual[NSIG];
  volatile sig_atomic_t held;
  volatile sig_atomic_t interrupted;
} state;

static void on_signal(int number) {
  int saved = errno;
  bool is_owner = getpid() == state.owner;
  if (is_owner && number == SIGINT) {
    state.interrupted = true;
    interrupt_request();
  } else if (number != SIGWINCH) {
    if (is_owner && state.held) {
      state.held = false;
      file_write_fd(STDOUT_FILENO, span_of_string(state.leaving));
      tcsetattr(STDOUT_FILENO, TCSADRAIN, &state.modes);
    }
    struct sigaction own;
    sigaction(number, &state.usual[number], &own);
    raise(number); // After Ctrl-Z, this returns once the process is continued.
    sigaction(number, &own, NULL);
  }
  errno = saved;
}

static void catch_signals(void) {
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_NODEFER | SA_RESTART};
  for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
    sigaction(signals[i], NULL, &state.usual[signals[i]]);
    if (state.usual[signals[i]].sa_handler != SIG_IGN)
      sigaction(signals[i], &action, NULL);
  }
}

/// A capability may ask for delays, as in "$<2>", which only ncurses' own output understands.
static GString *sequence_of(const char *const *capabilities) {
  GString *sequence = g_string_new(NULL);
  EACH_STRING (name, capabilities) {
    const char *text = tigetstr(name) ?: "";
    g_string_append_len(sequence, text, (strstr(text, "$<") ?: strchr(text, '\0')) - text);
  }
  return sequence;
}

/// It is asked first, since newterm leaks where it fails.
static bool can_move_cursor(void) {
  int status = 0;
  if (setupterm(NULL, STDOUT_FILENO, &status) != OK)
    return false;
  bool can = tigetstr("cup");
  del_curterm(cur_term);
  return can;
}

bool screen_open(GError **error) {
  setlocale(LC_CTYPE, "");
  state.owner = getpid();
  state.interrupted = false;
  state.readline_terminal = cur_term;
  tcgetattr(STDOUT_FILENO, &state.modes);
  catch_signals();
  state.screen = can_move_cursor() ? newterm(NULL, stdout, stdin) : NULL;
  if (!state.screen) {
    screen_close();
    return fail(error, FAILURE_UNSUPPORTED,
                "browse needs a terminal that can move its cursor, and TERM='%.40s' names none",
                g_getenv("TERM") ?: "");
  }
  state.entering = sequence_of(STRINGS("smcup", "smkx", "civis"));
  state.leaving = sequence_of(STRINGS("sgr0", "cnorm", "rmkx", "rmcup"));
  state.held = true;
  cbreak();
  noecho();
  keypad(stdscr, true);
  set_escdelay(ESCAPE_MILLISECONDS);
  typeahead(-1);
  curs_set(0);
  start_color();
  use_default_colors();
  for (int color = 0; color < COLOR_COUNT; color++)
    init_pair((short)(color + 1), (short)color, -1);
  def_prog_mode();
  return true;
}

void screen_close(void) {
  if (state.screen) {
    endwin();
    state.held = false;
    delscreen(g_steal_pointer(&state.screen));
  }
  set_curterm(state.readline_terminal);
  for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
    sigaction(signals[i], &state.usual[signals[i]], NULL);
  if (state.entering) {
    g_string_free(g_steal_pointer(&state.entering), true);
    g_string_free(g_steal_pointer(&state.leaving), true);
  }
}

void screen_forget(void) {
  clearok(curscr, true);
}

/// In the background, setting the modes stops the shell until it is in the foreground again.
static void retake_if_resumed(void) {
  if (state.held)
    return;
  reset_prog_mode();
  state.held = true;
  file_write_fd(STDOUT_FILENO, span_of_string(state.entering));
  screen_forget();
}

static int special_key(wint_t code) {
  static const int keys[][2] = {{KEY_UP, PRESS_UP},
                                {KEY_DOWN, PRESS_DOWN},
                                {KEY_LEFT, PRESS_LEFT},
                                {KEY_RIGHT, PRESS_RIGHT},
                                {KEY_PPAGE, PRESS_PAGE_UP},
                                {KEY_NPAGE, PRESS_PAGE_DOWN},
                                {KEY_HOME, PRESS_HOME},
                                {KEY_END, PRESS_END},
                                {KEY_ENTER, PRESS_ENTER},
                                {KEY_BTAB, '\t'},
                                {KEY_BACKSPACE, PRESS_BACKSPACE}};
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    if (keys[i][0] == (int)code)
      return keys[i][1];
  return PRESS_OTHER;
}

int screen_key(bool wait) {
  if (state.interrupted || !isatty(STDIN_FILENO))
    return PRESS_LEAVE;
  retake_if_resumed();
  wint_t code = 0;
  timeout(wait ? WAIT_MILLISECONDS : 0);
  int kind = get_wch(&code);
  if (kind != OK)
    return kind == ERR ? PRESS_NOTHING : special_key(code);
  switch (code) {
  case '\n':
  case '\r':
    return PRESS_ENTER;
  case '\b':
  case '\x7f':
    return PRESS_BACKSPACE;
  case '\x1b':
    return PRESS_ESCAPE;
  default:
    return (int)code;
  }
}

TerminalSize screen_begin(void) {
  retake_if_resumed();
  struct winsize size = {0};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  if (is_term_resized(size.ws_row, size.ws_col)) {
    resize_term(size.ws_row, size.ws_col);
    screen_forget();
  }
  erase();
  return (TerminalSize){LINES, COLS};
}

/// Takes on the style of an escape sequence, and returns what follows that.
static const char *take_style(const char *at) {
  static const attr_t attributes[] = {[1] = A_BOLD, [2] = A_DIM, [7] = A_REVERSE};
  enum { FIRST_COLOR = 30 };
  attrset(A_NORMAL);
  for (at++; *at != 'm';) {
    char *end = NULL;
    size_t code = strtoul(at + 1, &end, 10);
    if (code >= FIRST_COLOR)
      color_set((short)(code - FIRST_COLOR + 1), NULL);
    else if (code < G_N_ELEMENTS(attributes))
      attr_on(attributes[code], NULL);
    at = end;
  }
  return at + 1;
}

/// Takes a character off valid UTF-8, as the locale can show it.
static wchar_t take_character(const char **at) {
  wchar_t character = (wchar_t)g_utf8_get_char(*at);
  *at = g_utf8_next_char(*at);
  if (character == '\t' || character == '\n')
    return ' ';
  return wcwidth(character) > 0 ? character : '?';
}

void screen_put(Strip strip, const char *styled, int skip) {
  for (int column = -skip; *styled && column < strip.width;) {
    if (*styled == '\x1b') {
      styled = take_style(styled);
      continue;
    }
    wchar_t character = take_character(&styled);
    if (column >= 0 && column + wcwidth(character) <= strip.width)
      mvaddnwstr(strip.row, strip.column + column, &character, 1);
    column += wcwidth(character);
  }
  attrset(A_NORMAL);
}

int screen_width(const char *styled) {
  int width = 0;
  while (*styled)
    if (*styled == '\x1b')
      styled = strchr(styled, 'm') + 1;
    else
      width += wcwidth(take_character(&styled));
  return width;
}

void screen_highlight(Strip strip) {
  if (strip.width > 0)
    mvchgat(strip.row, strip.column, strip.width, A_REVERSE, 0, NULL);
}

void screen_divide(int column, int rows) {
  mvvline(0, column, ACS_VLINE, rows);
}

void screen_show(void) {
  refresh();
}
