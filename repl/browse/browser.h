// The state of `browse`. Keys change it, the screen shows it, and work fills in what it lacks.
#ifndef MLIRSH_REPL_BROWSE_BROWSER_H
#define MLIRSH_REPL_BROWSE_BROWSER_H

#include "lib/session/rewrite_lists.h"
#include "lib/session/row.h"
#include "repl/browse/page.h"
#include "repl/view/terminal.h"

/// A row of the left pane: a step, or one of its rewrites.
typedef struct {
  int step;
  int rewrite; ///< 0 for the step itself.
} Entry;

typedef struct {
  bool is_open;
  bool shows_nested;   ///< The steps that ran inside it.
  GPtrArray *rewrites; ///< Null until they are listed.
} Fold;

typedef struct {
  Session *session;
  GArray *steps; ///< As place_list gives them; null at first.
  Fold *folds;   ///< By step.
  GArray *entries;
  int selected;
  int top;            ///< The first entry that is shown.
  int wanted_rewrite; ///< To be selected once the selected step's are listed; or 0.

  Page *page; ///< That of the selected entry, or null until it is made.
  bool shows_whole;
  bool folds_steps; ///< Those that are nested or unchanged are left out.
  bool in_text;     ///< The keys go to the right pane.

  GError *failure;      ///< Why the pipeline gets no further, or null.
  GString *failure_log; ///< What that job wrote.

  GString *typed; ///< The search that is being typed, or null.
  char *sought;   ///< The last search, or null.
  char *message;  ///< In place of the help line until the next key; or null.
  char *progress; ///< What is being waited for, or null.
  TerminalSize size;
  bool is_leaving;
} Browser;

void browser_init(Browser *browser, Session *session);
void browser_clear(Browser *browser);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Browser, browser_clear)

static inline Entry browser_entry(const Browser *browser, int index) {
  return g_array_index(browser->entries, Entry, index);
}
static inline Entry browser_selection(const Browser *browser) {
  return browser_entry(browser, browser->selected);
}

/// Null for a step.
const Rewrite *browser_rewrite(const Browser *browser, Entry entry);
/// Step 0 has one too. It lasts until the rows are noted again.
StepRow browser_step(const Browser *browser, int step);

/// Selects the entry that is nearest to `index`.
void browser_select(Browser *browser, int index);
/// Lists the entries anew after a fold has changed, and selects `entry`, or else its step.
void browser_relist(Browser *browser, Entry entry);

void browser_say(Browser *browser, const char *format, ...) G_GNUC_PRINTF(2, 3);

/// The rows of each pane, between the titles and the help line.
int browser_rows(const Browser *browser);
/// A narrow window has only the pane that the keys go to; the other's width is 0.
int browser_list_width(const Browser *browser);
int browser_text_width(const Browser *browser);

/// `key` is as screen_key gives it.
void browser_press(Browser *browser, int key);

/// It also notes the window's size, and scrolls the selection into view.
void browser_draw(Browser *browser);

/// The column of a line at which its byte `at` is drawn.
int draw_column_of(const Line *line, const char *at);

#endif
