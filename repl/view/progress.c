#include "repl/view/progress.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "lib/support/file.h"
#include "repl/view/style.h"
#include "repl/view/terminal.h"

#define WIPE "\r\x1b[K"

enum { DELAY_MILLISECONDS = 500, TICK_MILLISECONDS = 100, DETAIL_TICKS = 10, LINE_LIMIT = 512 };

/// A whole line, ready for the signal handler to write.
typedef struct {
  char bytes[LINE_LIMIT];
  size_t length;
  size_t spinner; // Where that stands in it.
} Line;

static Line command_line, detail_line;
static atomic_int detail_ticks; // For how many more the detail is shown.
static atomic_bool is_running, is_paused, is_shown, is_mid_line;
static bool uses_color;
static timer_t timer;

static void on_tick(int signal_number G_GNUC_UNUSED) {
  static unsigned turn;
  if (!is_running || is_paused || is_mid_line)
    return;
  int reason = errno;
  Line *line = detail_ticks > 0 ? &detail_line : &command_line;
  detail_ticks -= detail_ticks > 0;
  line->bytes[line->spinner] = "|/-\\"[turn++ % 4];
  is_shown = write(STDERR_FILENO, line->bytes, line->length) > 0;
  errno = reason;
}

static void compose(Line *line, const char *text) {
  g_autofree char *fitted =
      g_strdup_printf("* %.*s", MIN(terminal_size().columns - 4, LINE_LIMIT / 4), text);
  g_autoptr(GString) styled = g_string_new(WIPE);
  style_append(styled, span_of(g_strdelimit(fitted, "\n\t", ' ')), STYLE_FAINT, uses_color);
  line->length = MIN(g_strlcpy(line->bytes, styled->str, LINE_LIMIT), LINE_LIMIT - 1);
  line->spinner = strcspn(line->bytes, "*");
}

/// SIGURG, because nothing else uses it and a process that lacks the handler ignores it.
static bool make_timer(void) {
  static bool exists;
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG};
  event._sigev_un._tid = gettid();
  struct sigaction action = {.sa_handler = on_tick, .sa_flags = SA_RESTART};
  exists = exists || (sigaction(SIGURG, &action, NULL) == 0 &&
                      timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  return exists;
}

void progress_begin(const char *command, bool is_colored) {
  progress_end();
  uses_color = is_colored;
  compose(&command_line, command);
  detail_ticks = 0;
  is_mid_line = false;
  struct itimerspec ticks = {.it_value.tv_nsec = DELAY_MILLISECONDS * 1000000L,
                             .it_interval.tv_nsec = TICK_MILLISECONDS * 1000000L};
  is_running = make_timer() && timer_settime(timer, 0, &ticks, NULL) == 0;
}

void progress_end(void) {
  g_auto(ProgressPause) pause = progress_pause();
  if (atomic_exchange(&is_running, false))
    timer_settime(timer, 0, &(struct itimerspec){0}, NULL);
}

void progress_describe(const char *text) {
  if (!is_running || !text[strspn(text, " ")])
    return;
  detail_ticks = 0;
  compose(&detail_line, text);
  detail_ticks = DETAIL_TICKS;
}

ProgressPause progress_pause(void) {
  bool was_paused = atomic_exchange(&is_paused, true);
  if (atomic_exchange(&is_shown, false))
    file_write_fd(STDERR_FILENO, span_of(WIPE));
  return was_paused;
}

void progress_resume(ProgressPause *was_paused) { // NOLINT(readability-non-const-parameter)
  is_paused = *was_paused;
}

void progress_note_output(Span written) {
  if (written.length)
    is_mid_line = span_end(written)[-1] != '\n';
}
