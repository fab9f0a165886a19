// The descent into a step: each rewrite with its N.K, its name and its diff.
#include "lib/export/html/page.h"
#include "lib/session/place_diff.h"
#include "lib/session/rewrite_lists.h"

/// Each rewrite that is shown costs a run of its step.
enum { REWRITES_A_STEP = 200, REWRITES_A_PAGE = 1000 };

static void append_field(GString *out, const char *before, const char *text, const char *after) {
  if (!text || !*text)
    return;
  html_append_text(g_string_append(out, before), span_of(text));
  g_string_append(out, after);
}

/// What cannot be shown costs the page only that part. Ctrl-C ends the export.
static bool append_obstacle(GString *out, GError **failure, GError **error) {
  if (failure_kind(*failure) == FAILURE_INTERRUPTED)
    return fail_with(error, failure);
  append_field(out, "<p class=note>Not shown: ", (*failure)->message, "</p>\n");
  return true;
}

static bool append_change(Page *page, int step, int k, GString *complaint, GError **error) {
  Session *session = page->session;
  Place places[2];
  g_auto(Comparison) comparison = {0};
  if (!place_around(session, session->plan, step, k, places, error) ||
      !session_compare(session, places, &page->print, false, &comparison, error))
    return false;
  g_autoptr(Census) census = place_census(session, places[1], error);
  if (!census)
    return false;
  // In a step that ends well it is said once, for the whole list.
  if (census->cause && step > page->known && strcmp(census->cause, complaint->str) != 0)
    append_field(page->out, "<p class=failed>The IR is not valid here: ", census->cause, "</p>");
  if (census->cause || step > page->known)
    g_string_assign(complaint, census->cause ?: "");
  g_autofree char *place = g_strdup_printf("%d.%d", step, k);
  html_append_diff(page, &comparison, place, 0);
  return true;
}

static bool append_rewrite(Page *page, int step, const Rewrite *rewrite, GString *complaint,
                           GError **error) {
  GString *out = page->out;
  int k = rewrite->number;
  engine_report_progress(page->session->engine, "rewrite %d.%d", step, k);
  g_string_append_printf(out, "<details id=step-%d.%d><summary>%d.%d", step, k, step, k);
  append_field(out, " <code>", rewrite->name, "</code>");
  g_string_append(out, "<span class=about>");
  append_field(out, " on ", rewrite->op, "");
  append_field(out, " at ", rewrite->location, "");
  append_field(out, ", from ", rewrite->script, "");
  append_field(out, "; made ", rewrite->made, "");
  append_field(out, "; erased ", rewrite->erased, "");
  g_string_append(out, "</span></summary>");
  g_autoptr(GError) failure = NULL;
  if (!append_change(page, step, k, complaint, &failure) && !append_obstacle(out, &failure, error))
    return false;
  g_string_append(out, "</details>\n");
  return true;
}

static bool append_list(Page *page, int step, const Rewrites *rewrites, GError **error) {
  GString *out = page->out;
  const GError *failure = rewrites->failure;
  int count = (int)rewrites->all->len;
  bool has_failed = step > page->known;
  int room = has_failed ? REWRITES_A_STEP : REWRITES_A_PAGE - page->rewrites_shown;
  int shown = MIN(count, MIN(room, REWRITES_A_STEP));
  // What leads up to a failure matters most, unless the step has no end to lead up to.
  bool shows_last = failure && !rewrites->cycle && failure_kind(failure) != FAILURE_TIMEOUT;
  int first = shows_last ? count - shown : 0;
  page->rewrites_shown += shown;
  g_string_append_printf(out, "<details id=rewrites-%d%s><summary>%d rewrite%s%s</summary>\n", step,
                         has_failed ? " open" : "", count, count == 1 ? "" : "s",
                         has_failed ? " up to the failure" : "");
  append_field(out, "<p class=failed>", rewrites->cycle, "</p>\n");
  g_autofree char *part = g_strdup_printf("The %s %d", shows_last ? "last" : "first", shown);
  if (shown < count)
    g_string_append_printf(out,
                           "<p class=note>%s are shown: the limit is %d for a step and %d "
                           "for the page. `rewrites %d` in mlirsh lists them all.</p>\n",
                           shown ? part : "None", REWRITES_A_STEP, REWRITES_A_PAGE, step);
  g_autoptr(GString) complaint = g_string_new(NULL);
  for (int i = first; i < first + shown; i++)
    if (!append_rewrite(page, step, rewrites->all->pdata[i], complaint, error))
      return false;
  if (complaint->len && !has_failed)
    g_string_append(out, "<p class=note>Between some of these the IR is not valid. That is normal "
                         "in the middle of a step.</p>");
  g_string_append(out, "</details>\n");
  return true;
}

bool html_append_rewrites(Page *page, int step, GError **error) {
  if (page_is_large(page, step - 1) || page_is_large(page, step)) {
    g_string_append_printf(page->out,
                           "<p class=note>Rewrites are shown for " SMALL_IR ". "
                           "`rewrites %d` in mlirsh lists this step's.</p>\n",
                           step);
    return true;
  }
  g_autoptr(GError) failure = NULL;
  const Rewrites *rewrites = session_rewrites(page->session, page->session->plan, step, &failure);
  if (!rewrites)
    return append_obstacle(page->out, &failure, error);
  bool ok = append_list(page, step, rewrites, error);
  session_release_places(page->session);
  return ok;
}
