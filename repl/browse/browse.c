// The loop of the viewer. While the engine waits for a job, keys are still read and the screen is
// drawn; work that the screen no longer waits for is interrupted.
#include "repl/browse/browse.h"

#include <unistd.h>

#include "lib/engine/engine.h"
#include "lib/support/interrupt.h"
#include "repl/browse/browser.h"
#include "repl/browse/screen.h"
#include "repl/browse/work.h"
#include "repl/view/output.h"

enum { LOG_LIMIT = 1 << 20 };
static const double DRAW_INTERVAL = 0.1;

static struct {
  Browser *browser;
  Work work;
  GString *log; // Of that work.
  double draw_due;
} state;

/// Handles the keys that have come, and says whether there were any.
static bool read_keys(Browser *browser, bool wait) {
  bool pressed = false;
  while (!browser->is_leaving) {
    int key = screen_key(wait && !pressed);
    if (key == PRESS_NOTHING)
      break;
    browser_press(browser, key);
    pressed = true;
  }
  return pressed;
}

static void while_waiting(void) {
  Browser *browser = state.browser;
  if (!read_keys(browser, false) && clock_seconds() < state.draw_due)
    return;
  if (state.work.kind == WORK_RUN)
    work_note_steps(browser);
  browser_draw(browser);
  state.draw_due = clock_seconds() + DRAW_INTERVAL;
  if (!work_is_wanted(browser, state.work))
    interrupt_request();
}

/// The end is kept, since that is where a job says why it failed.
static void on_log(Span lines, const Source *source G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {
  if (state.log->len > LOG_LIMIT)
    g_string_assign(state.log, "(earlier output is left out)\n");
  text_append(lines, state.log);
}

static void on_progress(const char *text, void *data G_GNUC_UNUSED) {
  g_free(state.browser->progress);
  state.browser->progress = g_strdup(text);
}

static void loop(Browser *browser) {
  browser_draw(browser);
  work_note_steps(browser);
  const Plan *plan = browser->session->plan;
  if (!source_takes_pipeline(plan->source) && plan_length(plan) > browser_rows(browser)) {
    browser->folds_steps = true;
    browser_relist(browser, browser_selection(browser));
    browser_say(browser, "nested and unchanged steps are folded; Enter opens one, and u all");
  }
  while (!browser->is_leaving) {
    browser_draw(browser);
    state.work = work_wanted(browser);
    if (state.work.kind != WORK_NOTHING) {
      state.draw_due = clock_seconds() + DRAW_INTERVAL;
      work_do(browser, state.work, state.log);
      g_string_truncate(state.log, 0);
      g_clear_pointer(&browser->progress, g_free);
    }
    read_keys(browser, state.work.kind == WORK_NOTHING);
    interrupt_clear();
  }
}

bool browse_pipeline(Session *session, int step, int rewrite, GError **error) {
  if (output_format() != OUTPUT_TEXT)
    return fail(error, FAILURE_UNSUPPORTED,
                "browse draws on a terminal, and has no JSON form; use list, diff and rewrites");
  if (!isatty(STDIN_FILENO) || !output_is_terminal())
    return fail(error, FAILURE_UNSUPPORTED,
                "browse needs a terminal for its input and output; use list, diff and rewrites");
  output_flush();
  if (!screen_open(error))
    return false;
  g_auto(Browser) browser;
  g_autoptr(GString) log = g_string_new(NULL);
  browser_init(&browser, session);
  browser_select(&browser, step);
  browser.folds[step].is_open = rewrite > 0;
  browser.wanted_rewrite = rewrite;
  state.browser = &browser;
  state.log = log;
  EngineObserver usual =
      engine_swap_observer(session->engine, (EngineObserver){on_log, on_progress});
  interrupt_set_listener(while_waiting);
  loop(&browser);
  interrupt_set_listener(NULL);
  engine_swap_observer(session->engine, usual);
  state.browser = NULL;
  screen_close();
  return true;
}
