// The session as one page that needs no other file.
#include "lib/export/html.h"

#include "lib/export/export.h"
#include "lib/session/place_diff.h"
#include "lib/session/provider.h"
#include "lib/support/json.h"

static const char style[] = {
#include "lib/export/html_page.css.inc"
    0};
static const char script[] = {
#include "lib/export/html_page.js.inc"
    0};

/// The page's policy lets it load nothing, and run no script but its own.
static void append_head(GString *out, const char *title) {
  guint8 digest[32];
  gsize size = sizeof digest;
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
  g_checksum_update(checksum, (const guchar *)script, -1);
  g_checksum_get_digest(checksum, digest, &size);
  g_autofree char *hash = g_base64_encode(digest, size);
  g_string_append_printf(out,
                         "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                         "<meta name=viewport content='width=device-width'>\n"
                         "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
                         "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
                         "<style>\n%s</style>\n<title>",
                         hash, style);
  html_append_text(out, span_of(title));
  g_string_append(out, "</title>\n");
}

static const Census *census_at(const GPtrArray *censuses, int step) {
  return censuses->pdata[step];
}

static void append_step_name(GString *out, const GArray *rows, int step) {
  g_string_append_printf(out, "<tr><td>%d<td class=step><a href='#step-%d'>", step, step);
  html_append_text(out, span_of(step ? row_of(rows, step)->text : "source"));
  g_string_append(out, "</a>");
}

static void append_steps(GString *out, const GArray *rows, const GPtrArray *censuses, int known) {
  static const char *const effects[] = {[STEP_UNKNOWN] = "'>",
                                        [STEP_UNCHANGED] = " idle'>unchanged",
                                        [STEP_RELOCATED] = "'>locations only",
                                        [STEP_CHANGED] = "'>changed",
                                        [STEP_FAILED] = " failed'>failed"};
  double total = 0, longest = 1e-9;
  for (int step = 1; step <= known; step++) {
    total += row_of(rows, step)->inside ? 0 : row_of(rows, step)->seconds;
    longest = MAX(longest, row_of(rows, step)->seconds);
  }
  g_string_append_printf(
      out,
      "<h2>Steps and timing</h2>\n<p>%s in all.\n<div class=wide><table>\n<tr><th>Step"
      "<th class=left>Pass<th>Ops<th class=left>Effect<th>Time<th>Share<th>\n",
      figure_seconds(total).text);
  for (int step = 1; step <= (int)rows->len; step++) {
    const StepRow *row = row_of(rows, step);
    append_step_name(out, rows, step);
    if (step > known)
      g_string_append_printf(out, "<td><td class='left failed'>%s\n",
                             step == known + 1 || row->nested ? "failed" : "not run");
    else
      g_string_append_printf(
          out,
          "<td>%d<td class='left%s<td>%s<td>%.1f%%<td><div class=bar style='width:%dpx'></div>\n",
          census_at(censuses, step)->total, effects[row->state], figure_seconds(row->seconds).text,
          100 * row->seconds / MAX(total, 1e-9), (int)(260 * row->seconds / longest));
  }
  g_string_append(out, "</table></div>\n");
}

static void append_dialects(GString *out, const GArray *steps, const GPtrArray *censuses,
                            int known) {
  g_autoptr(json_t) rows = json_array();
  g_autoptr(json_t) peaks = json_object(); // In the order in which the dialects appear.
  const char *dialect = NULL;
  json_t *count = NULL;
  for (int step = 0; step <= known; step++) {
    json_array_append_new(rows, counts_by_dialect(census_at(censuses, step)->ops));
    json_object_foreach (json_array_get(rows, step), dialect, count)
      json_count(peaks, dialect, MAX(json_integer_value(count) - json_get_int(peaks, dialect), 0));
  }
  g_string_append(
      out, "<h2>Ops by dialect</h2>\n<div class=wide><table>\n<tr><th>Step<th class=left>Pass");
  json_object_foreach (peaks, dialect, count)
    html_append_text(g_string_append(out, "<th>"), span_of(dialect));
  for (int step = 0; step <= known; step++) {
    append_step_name(g_string_append_c(out, '\n'), steps, step);
    json_object_foreach (peaks, dialect, count) {
      int own = json_get_int(json_array_get(rows, step), dialect);
      g_string_append_printf(out, own ? "<td style='background:#3b82f6%02x'>%d" : "<td>",
                             (int)(16 + (json_int_t)110 * own / json_integer_value(count)), own);
    }
  }
  g_string_append(out, "\n</table></div>\n");
}

static void open_step(const Page *page, int step, bool is_open, const char *class) {
  g_string_append_printf(page->out, "<details id=step-%d%s><summary class='%s'>%d <code>", step,
                         is_open ? " open" : "", class, step);
  html_append_text(page->out, span_of(plan_step(page->session->plan, step)->text));
  g_string_append(page->out, "</code> ");
}

static bool append_change(Page *page, int step, GError **error) {
  Place places[2];
  g_auto(Comparison) comparison = {0};
  if (!place_around(page->session, page->session->plan, step, 0, places, error) ||
      !session_compare(page->session, places, &page->print, false, &comparison, error))
    return false;
  const Diff *diff = comparison.diff;
  int changes = diff->added + diff->removed;
  open_step(page, step, changes && changes <= 60, changes ? "" : "idle");
  if (changes)
    g_string_append_printf(page->out, "&minus;%d +%d</summary>", diff->removed, diff->added);
  else
    g_string_append_printf(page->out, "%s</summary>",
                           comparison.hidden ? "locations only" : "unchanged");
  g_autofree char *place = g_strdup_printf("%d", step);
  html_append_diff(page->out, &comparison, place, html_follows(page, step) ? step : 0);
  if (changes && !html_append_rewrites(page, step, error))
    return false;
  g_string_append(page->out, "</details>\n");
  return true;
}

static bool append_failed_step(Page *page, int step, GError **error) {
  open_step(page, step, true, "failed");
  g_string_append(page->out, "failed</summary>");
  if (!html_append_rewrites(page, step, error))
    return false;
  g_string_append(page->out, "</details>\n");
  return true;
}

static bool append_changes(Page *page, GError **error) {
  g_auto(QuietScope) quiet = engine_begin_quiet(page->session->engine, "writing the page:", 0);
  g_autoptr(json_t) lineage = page->lineage = html_lineage(page, error);
  if (!lineage)
    return false;
  g_string_append(page->out, "<h2>What each step changed</h2>\n");
  html_append_lineage_note(page);
  for (int step = 1; step <= page->known; step++)
    if (!append_change(page, step, error))
      return false;
  if (page->known < plan_length(page->session->plan) &&
      !append_failed_step(page, page->known + 1, error))
    return false;
  g_autofree char *data = json_dumps(lineage, JSON_COMPACT);
  html_append_text(g_string_append(page->out, "<div id=lineage hidden>"), span_of(data));
  g_string_append_printf(
      page->out,
      "</div>\n<aside id=trail hidden><button>Clear</button></aside>\n<script>%s</script>\n",
      script);
  return true;
}

/// Those of the steps up to the first that has no IR.
static GPtrArray *take_censuses(Session *session, GError **failure, GError **error) {
  const Plan *plan = session->plan;
  int last = plan_length(plan);
  if (!source_takes_pipeline(plan->source))
    for (last = 0; last < plan_length(plan) && place_has_module((Place){plan, last + 1});)
      last++;
  else if (!engine_reach(session->engine, plan, last, failure) && !failure_is_from_pass(*failure))
    fail_with(error, failure);
  else
    last = engine_known(session->engine, plan);
  if (*error)
    return NULL;
  g_autoptr(GPtrArray) censuses = g_ptr_array_new_with_free_func(record_free);
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "counting ops:", 0);
  for (int step = 0; step <= last; step++) {
    engine_report_progress(session->engine, "step %d of %d", step, last);
    Place place = {plan, step};
    Census *census = place_is_idle(session, place)
                         ? record_copy(Census_type(), census_at(censuses, step - 1))
                         : place_census(session, place, error);
    if (!census)
      return NULL;
    g_ptr_array_add(censuses, census);
  }
  return g_steal_pointer(&censuses);
}

bool export_html(Session *session, GString *out, GError **error) {
  const Plan *plan = session->plan;
  g_autoptr(GError) failure = NULL;
  g_autoptr(GPtrArray) censuses = take_censuses(session, &failure, error);
  if (!censuses)
    return false;
  int known = (int)censuses->len - 1;
  g_autoptr(GArray) rows = place_list(session);
  g_autofree char *pipeline = source_provider(plan->source)->is_command
                                  ? span_copy(span_of_bytes(plan->source->bytes))
                                  : plan_pipeline_text(plan);
  append_head(out, plan->source->name);
  html_append_text(g_string_append(out, "<h1 id=step-0>"), span_of(plan->source->name));
  html_append_text(g_string_append(out, "</h1>\n<p><code>"), span_of(pipeline));
  g_string_append(out, "</code>\n");
  if (failure)
    html_append_text(g_string_append(out, "<p class=failed>"), span_of(failure->message));
  append_steps(out, rows, censuses, known);
  append_dialects(out, rows, censuses, known);
  bool is_heavy = g_bytes_get_size(plan->source->bytes) > SMALL_SOURCE_BYTES;
  g_autofree StepFacts *facts = g_new0(StepFacts, plan_length(plan) + 1);
  for (int step = 0; step <= known; step++) {
    facts[step] = (StepFacts){is_heavy || census_at(censuses, step)->total > SMALL_IR_OPS,
                              step && row_of(rows, step)->state == STEP_CHANGED};
  }
  Page page = {session, out, {session_style(session, true, true)}, known, facts};
  if (!append_changes(&page, error))
    return false;
  g_string_append(out, "</html>\n");
  return true;
}
