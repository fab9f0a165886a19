// The session as one page that needs no other file and runs no script.
#include "lib/export/export.h"
#include "lib/session/compare.h"
#include "lib/support/json.h"

/// These keep the page of a whole model light enough to open at once.
enum { ROWS_A_STEP = 2000, BYTES_A_ROW = 600 };

static const char head[] =
    "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta name=viewport content='width=device-width'>\n"
    "<meta http-equiv=Content-Security-Policy content=\""
    "default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    ":root{color-scheme:light dark}\n"
    "body{font:14px/1.45 system-ui,sans-serif;margin:2em auto;max-width:1250px;padding:0 1em}\n"
    "code,pre,.step{font:12px/1.45 ui-monospace,monospace;overflow-wrap:anywhere}\n"
    "table{border-collapse:collapse}td,th{padding:2px 8px;text-align:right;white-space:nowrap}\n"
    "tr{border-bottom:1px solid #8883}.step,.left{text-align:left}\n"
    "td.step{white-space:normal;min-width:22em}\n"
    ".bar{height:12px;background:#3b82f6;min-width:1px}.idle{opacity:.55}.failed{color:#dc2626}\n"
    ".wide{overflow-x:auto}a{color:inherit}summary{cursor:pointer;padding:3px 0}\n"
    "pre{white-space:pre-wrap;margin:.3em 0 1em;border:1px solid #8884;padding:.5em}\n"
    "ins,del{display:block;text-decoration:none}\n"
    "ins{background:#22c55e22}del{background:#ef444422}\n"
    "ins b{background:#22c55e55}del b{background:#ef444455}\n"
    "pre b{font-weight:normal}pre i{color:#0891b2}\n"
    "</style>\n";

static void append_text(GString *out, Span text) {
  g_autoptr(GString) visible = g_string_new(NULL);
  text_append_visible(visible, text);
  g_autofree char *escaped = g_markup_escape_text(visible->str, (gssize)visible->len);
  g_string_append(out, escaped);
}

static const StepResult *result_at(const GPtrArray *results, int step) {
  return results->pdata[step];
}

static void append_step_name(GString *out, const Plan *plan, int step) {
  g_string_append_printf(out, "<tr><td>%d<td class=step><a href='#step-%d'>", step, step);
  append_text(out, span_of(step ? plan_step(plan, step)->text : "source"));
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
    append_text(g_string_append(out, "<th>"), span_of(dialect));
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

static void append_piece(Span piece, bool changed, void *out) {
  append_text(g_string_append(out, changed ? "<b>" : ""), piece);
  g_string_append(out, changed ? "</b>" : "");
}

static Span cut_short(Span line) {
  return (Span){line.data, MIN(line.length, BYTES_A_ROW)};
}

static void append_row(GString *out, const Diff *diff, guint index) {
  const DiffRow *row = diff_row(diff, index);
  Span text = diff_row_text(row), other = row->counterpart;
  const char *tag = row->mark == '+' ? "ins" : "del";
  g_string_append_printf(out, row->mark == ' ' ? " " : "<%s>%c", tag, row->mark);
  if (other.data)
    diff_mark_words(cut_short(text), cut_short(other), append_piece, out);
  else
    append_text(out, cut_short(text));
  g_string_append(out, text.length > BYTES_A_ROW ? " <i>...</i>" : "");
  g_string_append_printf(out, row->mark == ' ' ? "\n" : "</%s>", tag);
}

static void append_hunks(GString *out, const Diff *diff, int step) {
  guint shown = 0, left_out = 0;
  for (guint start = 0, end = 0; diff_next_hunk(diff, &start, &end);) {
    guint room = MIN(end - start, ROWS_A_STEP - shown);
    g_autofree char *heading = diff_hunk_heading(diff, start, end);
    if (room)
      g_string_append_printf(out, "<i>%s</i>\n", heading);
    for (guint i = start; i < start + room; i++)
      append_row(out, diff, i);
    shown += room;
    left_out += end - start - room;
  }
  if (left_out)
    g_string_append_printf(out, "<i>%u more lines; `diff %d` in mlirsh shows them all.</i>",
                           left_out, step);
}

static bool append_diff(Session *session, GString *out, int step, GError **error) {
  const Plan *plan = session->plan;
  PrintRequest request = {session_style(session, true, true)};
  g_auto(Comparison) comparison = {0};
  if (!session_compare(session, (Place[]){{plan, step - 1}, {plan, step}}, &request, false,
                       &comparison, error))
    return false;
  const Diff *diff = comparison.diff;
  int changes = diff->added + diff->removed;
  g_string_append_printf(out, "<details id=step-%d%s><summary%s>%d <code>", step,
                         changes && changes <= 60 ? " open" : "", changes ? "" : " class=idle",
                         step);
  append_text(out, span_of(plan_step(plan, step)->text));
  g_string_append_printf(out,
                         changes ? "</code> &minus;%d +%d</summary><pre>"
                                 : "</code> unchanged</summary><pre>No change.",
                         diff->removed, diff->added);
  append_hunks(out, diff, step);
  g_string_append(out, "</pre></details>\n");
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
  append_text(g_string_append(g_string_append(out, head), "<title>"), span_of(plan->source->name));
  append_text(g_string_append(out, "</title>\n<h1 id=step-0>"), span_of(plan->source->name));
  append_text(g_string_append(out, "</h1>\n<p><code>"), span_of(pipeline));
  g_string_append(out, "</code>\n");
  if (failure)
    append_text(g_string_append(out, "<p class=failed>"), span_of(failure->message));
  append_steps(out, plan, results, known);
  append_dialects(out, plan, results, known);
  g_string_append(out, "<h2>What each step changed</h2>\n");
  for (int step = 1; step <= known; step++)
    if (!append_diff(session, out, step, error))
      return false;
  g_string_append(out, "</html>\n");
  return true;
}
