#include "repl/browse/work.h"

#include "lib/support/interrupt.h"

void work_note_steps(Browser *browser) {
  g_clear_pointer(&browser->steps, g_array_unref);
  browser->steps = place_list(browser->session);
}

static bool has_run(const Browser *browser, int step) {
  return browser_step(browser, step).is_reached;
}

Work work_wanted(const Browser *browser) {
  Entry entry = browser_selection(browser);
  const Fold *fold = &browser->folds[entry.step];
  if (browser->is_leaving)
    return (Work){WORK_NOTHING};
  if (fold->is_open && !fold->rewrites)
    return (Work){WORK_LIST, entry};
  if (!browser->page && (entry.rewrite || browser->failure || has_run(browser, entry.step)))
    return (Work){WORK_PAGE, entry, browser->shows_whole};
  int last_shown = MIN(browser->top + browser_rows(browser), (int)browser->entries->len) - 1;
  int step = browser->page ? browser_entry(browser, last_shown).step : entry.step;
  return (Work){browser->failure || has_run(browser, step) ? WORK_NOTHING : WORK_RUN, {step}};
}

bool work_is_wanted(const Browser *browser, Work work) {
  Work wanted = work_wanted(browser);
  // Steps run in order, so any run is on the way to any other. One that is done is left to end.
  if (work.kind == WORK_RUN && !browser->is_leaving)
    return wanted.kind == WORK_RUN || has_run(browser, work.entry.step);
  return wanted.kind == work.kind && wanted.entry.step == work.entry.step &&
         wanted.entry.rewrite == work.entry.rewrite && wanted.whole == work.whole;
}

static void run_steps(Browser *browser, int last, const GString *log) {
  Session *session = browser->session;
  g_autoptr(GError) error = NULL;
  if (place_reach(session, (Place){session->plan, last}, &error) || interrupt_requested())
    return;
  session_note_failure(session, session->plan, error);
  browser->failure = g_steal_pointer(&error);
  text_append(span_of_string(log), browser->failure_log);
}

static void list_rewrites(Browser *browser, int step) {
  Session *session = browser->session;
  g_autoptr(GError) error = NULL;
  browser_say(browser, "listing the rewrites of step %d", step);
  const Rewrites *rewrites = session_rewrites(session, session->plan, step, &error);
  g_clear_pointer(&browser->message, g_free);
  if (interrupt_requested())
    return;
  browser->folds[step] =
      rewrites ? (Fold){rewrites->all->len > 0, .rewrites = g_ptr_array_ref(rewrites->all)}
               : (Fold){0};
  browser_relist(browser, (Entry){step, browser->wanted_rewrite});
  browser->wanted_rewrite = 0;
  if (rewrites && !rewrites->all->len)
    browser_say(browser, "step %d made no rewrites", step);
  // A step that never ends has no diff to wait for.
  const char *news = rewrites ? rewrites->cycle : error->message;
  if (news && !browser_selection(browser).rewrite) {
    g_clear_pointer(&browser->page, page_free);
    browser->page = page_new(browser_text_width(browser));
    page_note(browser->page, STYLE_NOTE, "%s", news);
  }
}

static void add_failure(Page *page, const GError *failure, const GString *log, const Plan *plan) {
  page_note(page, STYLE_ERROR, "%s", failure->message);
  page_add_log(page, span_of_string(log), plan->source);
}

static void describe_rewrite(Page *page, const Rewrite *rewrite) {
  const char *facts[][2] = {{"pass", rewrite->pass},   {"op", rewrite->op},
                            {"at", rewrite->location}, {"script", rewrite->script},
                            {"made", rewrite->made},   {"erased", rewrite->erased}};
  for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
    if (facts[i][1] && *facts[i][1])
      page_note(page, STYLE_FAINT, "%-6s %s", facts[i][0], facts[i][1]);
}

static void add_transcript(Page *page, Session *session, int step) {
  const GString *transcript = step ? place_transcript(session, (Place){session->plan, step}) : NULL;
  if (transcript)
    page_add_log(page, span_of_string(transcript), session->plan->source);
}

static bool fill_page(Page *page, const Browser *browser, Work work, GError **error) {
  Session *session = browser->session;
  Comparison *comparison = &page->comparison;
  PrintRequest request = {session_style(session, true, true)};
  Place places[2];
  if (!place_around(session, session->plan, work.entry.step, work.entry.rewrite, places, error))
    return false;
  g_autoptr(GError) no_diff = NULL;
  if (work.entry.step && !session_compare(session, places, &request, false, comparison, &no_diff)) {
    if (failure_kind(no_diff) != FAILURE_USAGE)
      return fail_with(error, &no_diff);
    page_note(page, STYLE_NOTE, "%s", no_diff->message); // A log may lack the IR before.
  }
  EACH (const char, warning, session->warnings)
    page_note(page, STYLE_WARNING, "%s", warning);
  g_ptr_array_set_size(session->warnings, 0);
  bool whole = work.whole || !comparison->diff;
  if (whole && !comparison->texts[1])
    comparison->texts[1] = place_print(session, places[1], &request, error);
  if (*error)
    return false;
  const Census *census = place_known_census(session, places[1]);
  if (census && census->is_open)
    page_note(page, STYLE_WARNING, "the IR is not valid here: %s", census->cause);
  if (work.entry.rewrite)
    describe_rewrite(page, browser_rewrite(browser, work.entry));
  else
    add_transcript(page, session, work.entry.step);
  if (comparison->hidden)
    page_note(page, STYLE_NOTE, "%s", comparison_note(comparison));
  if (whole)
    page_add_ir(page);
  else if (comparison->diff->removed || comparison->diff->added)
    page_add_diff(page);
  else if (!comparison->hidden)
    page_note(page, STYLE_NOTE, "no change; w shows the whole IR");
  return true;
}

static void make_page(Browser *browser, Work work, const GString *log) {
  const Plan *plan = browser->session->plan;
  g_autoptr(Page) page = page_new(browser_text_width(browser));
  g_autoptr(GError) error = NULL;
  if (!work.entry.rewrite && !has_run(browser, work.entry.step)) {
    if (failure_detail(browser->failure)->step < work.entry.step)
      page_note(page, STYLE_NOTE, "step %d is not reached", work.entry.step);
    add_failure(page, browser->failure, browser->failure_log, plan);
  } else if (!fill_page(page, browser, work, &error)) {
    add_failure(page, error, log, plan);
  }
  if (!interrupt_requested())
    browser->page = g_steal_pointer(&page);
}

void work_do(Browser *browser, Work work, const GString *log) {
  if (work.kind == WORK_RUN)
    run_steps(browser, work.entry.step, log);
  else if (work.kind == WORK_LIST)
    list_rewrites(browser, work.entry.step);
  else
    make_page(browser, work, log);
  if (!has_run(browser, plan_length(browser->session->plan))) // From then on the rows stay.
    work_note_steps(browser);
  session_release_places(browser->session);
  engine_tidy(browser->session->engine);
}
