#include "repl/browse/browser.h"

#include "lib/support/json.h"

enum { TWO_PANES = 50, WIDEST_LIST = 64 };

void browser_init(Browser *browser, Session *session) {
  *browser = (Browser){.session = session,
                       .folds = g_new0(Fold, plan_length(session->plan) + 1),
                       .entries = g_array_new(false, true, sizeof(Entry)),
                       .failure_log = g_string_new(NULL)};
  g_array_set_size(browser->entries, 1);
  browser_relist(browser, (Entry){0});
}

void browser_clear(Browser *browser) {
  g_clear_pointer(&browser->steps, g_array_unref);
  for (int step = 0; step <= plan_length(browser->session->plan); step++)
    g_clear_pointer(&browser->folds[step].rewrites, g_ptr_array_unref);
  g_free(browser->folds);
  g_array_unref(browser->entries);
  g_clear_pointer(&browser->page, page_free);
  g_clear_error(&browser->failure);
  g_string_free(browser->failure_log, true);
  if (browser->typed)
    g_string_free(browser->typed, true);
  g_free(browser->sought);
  g_free(browser->message);
  g_free(browser->progress);
}

const Rewrite *browser_rewrite(const Browser *browser, Entry entry) {
  return entry.rewrite ? browser->folds[entry.step].rewrites->pdata[entry.rewrite - 1] : NULL;
}

StepRow browser_step(const Browser *browser, int step) {
  if (!step)
    return (StepRow){.text = "source", .brief = "source", .is_reached = true};
  if (browser->steps)
    return g_array_index(browser->steps, StepRow, step - 1);
  const Step *planned = plan_step(browser->session->plan, step);
  return (StepRow){.text = planned->text, .brief = planned->leaf};
}

void browser_select(Browser *browser, int index) {
  index = CLAMP(index, 0, (int)browser->entries->len - 1);
  if (index != browser->selected) {
    g_clear_pointer(&browser->page, page_free);
    browser->wanted_rewrite = 0;
  }
  browser->selected = index;
}

static bool is_folded(const Browser *browser, int step) {
  StepRow row = browser_step(browser, step);
  for (int around = row.inside; around; around = browser_step(browser, around).inside)
    if (!browser->folds[around].shows_nested)
      return true;
  return row.state == STEP_UNCHANGED && !row.inside;
}

void browser_relist(Browser *browser, Entry entry) {
  Entry before = browser_selection(browser);
  g_array_set_size(browser->entries, 0);
  for (int step = 0; step <= plan_length(browser->session->plan); step++) {
    const Fold *fold = &browser->folds[step];
    if (browser->folds_steps && step != entry.step && is_folded(browser, step))
      continue;
    int count = fold->is_open && fold->rewrites ? (int)fold->rewrites->len : 0;
    if (step == entry.step)
      browser->selected = (int)browser->entries->len + (entry.rewrite <= count ? entry.rewrite : 0);
    for (int rewrite = 0; rewrite <= count; rewrite++)
      g_array_append_vals(browser->entries, &(Entry){step, rewrite}, 1);
  }
  Entry after = browser_selection(browser);
  if (after.step != before.step || after.rewrite != before.rewrite)
    g_clear_pointer(&browser->page, page_free);
}

void browser_say(Browser *browser, const char *format, ...) {
  FORMATTED(text, format);
  g_free(browser->message);
  browser->message = g_steal_pointer(&text);
}

int browser_rows(const Browser *browser) {
  return MAX(browser->size.rows - 2, 1);
}

int browser_list_width(const Browser *browser) {
  int columns = browser->size.columns;
  if (columns < TWO_PANES)
    return browser->in_text ? 0 : columns;
  return MIN(columns * 2 / 5, WIDEST_LIST);
}

int browser_text_width(const Browser *browser) {
  int list = browser_list_width(browser);
  return list ? MAX(browser->size.columns - list - 1, 0) : browser->size.columns;
}
