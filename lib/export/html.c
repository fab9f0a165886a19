// The session as one page that needs no other file.
#include "lib/export/html.h"

#include "lib/export/export.h"
#include "lib/session/compare.h"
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

static const StepResult *result_at(const GPtrArray *results, int step) {
  return results->pdata[step];
}

static void append_step_name(GString *out, const Plan *plan, int step) {
  g_string_append_printf(out, "<tr><td>%d<td class=step><a href='#step-%d'>", step, step);
  html_append_text(out, span_of(step ? plan_step(plan, step)->text : "source"));
  g_string_append(out, "</a>");
}

static void append_steps(GString *out, const Plan *plan, const GPtrArray *results, int known) {
  double total = 0, longest = 1e-9;
  for (int step = 1; step <= known; step++) {
    total += result_at(results, step)->run->seconds;
    longest = MAX(longest, result_at(results, step)->run->seconds);
  }
  g_string_append_printf(
      out,
      "<h2>Steps and timing</h2>\n<p>%s in all.\n<div class=wide><table>\n<tr><th>Step"
      "<th class=left>Pass<th>Ops<th class=left>Effect<th>Time<th>Share<th>\n",
      figure_seconds(total).text);
  for (int step = 1; step <= plan_length(plan); step++) {
    const StepResult *result = result_at(results, step);
    append_step_name(out, plan, step);
    if (step > known)
      g_string_append_printf(out, "<td><td class='left failed'>%s\n",
                             step == known + 1 ? "failed" : "not run");
    else
      g_string_append_printf(
          out,
          "<td>%d<td class='left%s<td>%s<td>%.1f%%<td><div class=bar style='width:%dpx'></div>\n",
          result->census->total,
          result->census->changed     ? "'>changed"
          : result->census->relocated ? "'>locations only"
                                      : " idle'>unchanged",
          figure_seconds(result->run->seconds).text, 100 * result->run->seconds / MAX(total, 1e-9),
          (int)(260 * result->run->seconds / longest));
  }
  g_string_append(out, "</table></div>\n");
}

static void append_dialects(GString *out, const Plan *plan, const GPtrArray *results, int known) {
  g_autoptr(json_t) rows = json_array();
  g_autoptr(json_t) peaks = json_object(); // In the order in which the dialects appear.
  const char *dialect = NULL;
  json_t *count = NULL;
  for (int step = 0; step <= known; step++) {
    json_array_append_new(rows, counts_by_dialect(result_at(results, step)->census->ops));
    json_object_foreach (json_array_get(rows, step), dialect, count)
      json_count(peaks, dialect, MAX(json_integer_value(count) - json_get_int(peaks, dialect), 0));
  }
  g_string_append(
      out, "<h2>Ops by dialect</h2>\n<div class=wide><table>\n<tr><th>Step<th class=left>Pass");
  json_object_foreach (peaks, dialect, count)
    html_append_text(g_string_append(out, "<th>"), span_of(dialect));
  for (int step = 0; step <= known; step++) {
    append_step_name(g_string_append_c(out, '\n'), plan, step);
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
  const Plan *plan = page->session->plan;
  g_auto(Comparison) comparison = {0};
  if (!session_compare(page->session, (Place[]){{plan, step - 1}, {plan, step}}, &page->print,
                       false, &comparison, error))
    return false;
  const Diff *diff = comparison.diff;
  int changes = diff->added + diff->removed;
  open_step(page, step, changes && changes <= 60, changes ? "" : "idle");
  g_string_append_printf(page->out, changes ? "&minus;%d +%d</summary>" : "unchanged</summary>",
                         diff->removed, diff->added);
  g_autofree char *place = g_strdup_printf("%d", step);
  html_append_diff(page->out, diff, place, html_follows(page, step) ? step : 0);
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

bool export_html(Session *session, GString *out, GError **error) {
  const Plan *plan = session->plan;
  g_autoptr(GError) failure = NULL;
  if (!engine_reach(session->engine, plan, plan_length(plan), &failure) &&
      !failure_is_from_pass(failure))
    return fail_with(error, &failure);
  int known = engine_known(session->engine, plan);
  g_autoptr(GPtrArray) results = engine_results(session->engine, plan, plan_length(plan));
  g_autofree char *pipeline = plan_pipeline_text(plan);
  append_head(out, plan->source->name);
  html_append_text(g_string_append(out, "<h1 id=step-0>"), span_of(plan->source->name));
  html_append_text(g_string_append(out, "</h1>\n<p><code>"), span_of(pipeline));
  g_string_append(out, "</code>\n");
  if (failure)
    html_append_text(g_string_append(out, "<p class=failed>"), span_of(failure->message));
  append_steps(out, plan, results, known);
  append_dialects(out, plan, results, known);
  bool is_heavy = g_bytes_get_size(plan->source->bytes) > SMALL_SOURCE_BYTES;
  g_autofree StepFacts *facts = g_new0(StepFacts, plan_length(plan) + 1);
  for (int step = 0; step <= known; step++) {
    const Census *census = result_at(results, step)->census;
    facts[step] = (StepFacts){is_heavy || census->total > SMALL_IR_OPS, census->changed};
  }
  Page page = {session, out, {session_style(session, true, true)}, known, facts};
  if (!append_changes(&page, error))
    return false;
  g_string_append(out, "</html>\n");
  return true;
}
