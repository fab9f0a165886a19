// The chart and the tables at the top of the page.
#include "lib/export/html/page.h"
#include "lib/support/json.h"

enum { CHART_WIDTH = 1000, CHART_HEIGHT = 100, MOST_LABELS = 12 };

static void append_step_name(const Page *page, int step) {
  g_string_append_printf(page->out, "<tr><td>%d<td class=step><a href='#%s-%d'>", step,
                         step ? "step" : "ir", step);
  html_append_text(page->out, span_of(step ? row_of(page->rows, step)->text : "source"));
  g_string_append(page->out, "</a>");
}

static double ops_of(const Page *page, int step) {
  return page_census(page, step)->total;
}

static double seconds_of(const Page *page, int step) {
  return step ? row_of(page->rows, step)->seconds : 0;
}

static Figure figure_count(double count) {
  Figure figure;
  g_snprintf(figure.text, sizeof figure.text, "%.0f", count);
  return figure;
}

/// A bar for each step, which leads to that step.
static void append_bars(const Page *page, const char *title, double (*value)(const Page *, int),
                        Figure (*figure)(double)) {
  GString *out = page->out;
  double most = 0, width = (double)CHART_WIDTH / MAX(page->known + 1, MOST_LABELS);
  for (int step = 0; step <= page->known; step++)
    most = MAX(most, value(page, step));
  g_string_append_printf(out,
                         "<figcaption>%s, up to %s</figcaption><svg aria-hidden=true viewBox='0 0 "
                         "%d %d' preserveAspectRatio=none>",
                         title, figure(most).text, CHART_WIDTH, CHART_HEIGHT);
  for (int step = 0; step <= page->known; step++) {
    double height = value(page, step) > 0 ? MAX(CHART_HEIGHT * value(page, step) / most, 1) : 0;
    g_string_append_printf(out, "<a tabindex=-1 href='#%s-%d'><title>%d ", step ? "step" : "ir",
                           step, step);
    html_append_text(out, span_of(step ? row_of(page->rows, step)->brief : "source"));
    g_string_append_printf(out,
                           ": %s</title><rect class=column x=%.2f width=%.2f height=%d /><rect "
                           "x=%.2f width=%.2f y=%.1f height=%.1f /></a>",
                           figure(value(page, step)).text, step * width, width, CHART_HEIGHT,
                           (step + 0.1) * width, 0.8 * width, CHART_HEIGHT - height, height);
  }
  g_string_append(out, "</svg>\n");
}

static void append_chart(const Page *page) {
  g_string_append(page->out, "<figure id=chart>");
  append_bars(page, "Ops after each step", ops_of, figure_count);
  append_bars(page, "Time of each step", seconds_of, figure_seconds);
  g_string_append(page->out, "<div class=axis>");
  for (int step = 0; step <= page->known; step += page->known / MOST_LABELS + 1)
    g_string_append_printf(page->out, "<span style='left:%.2f%%'>%d</span>",
                           100 * (step + 0.5) / MAX(page->known + 1, MOST_LABELS), step);
  g_string_append(page->out, "</div></figure>\n");
}

const char *page_effect(const Page *page, int step) {
  static const char *const effects[] = {[STEP_UNKNOWN] = "",
                                        [STEP_UNCHANGED] = "unchanged",
                                        [STEP_RELOCATED] = "locations only",
                                        [STEP_CHANGED] = "changed",
                                        [STEP_FAILED] = "failed"};
  return effects[row_of(page->rows, step)->state];
}

static void append_row(const Page *page, int step, double total) {
  GString *out = page->out;
  append_step_name(page, step);
  if (step > page->known) {
    g_string_append_printf(out, "<td><td><td class='left failed'>%s\n",
                           step == page->known + 1 || row_of(page->rows, step)->nested ? "failed"
                                                                                       : "not run");
    return;
  }
  int change = step ? page_census(page, step)->total - page_census(page, step - 1)->total : 0;
  g_string_append_printf(
      out, change ? "<td><a href='#ir-%d'>%d</a><td>%+d" : "<td><a href='#ir-%d'>%d</a><td>", step,
      page_census(page, step)->total, change);
  if (step)
    g_string_append_printf(out, "<td class='left%s'>%s<td>%s<td>%.1f%%",
                           row_of(page->rows, step)->state == STEP_UNCHANGED ? " idle" : "",
                           page_effect(page, step), figure_seconds(seconds_of(page, step)).text,
                           100 * seconds_of(page, step) / MAX(total, 1e-9));
  g_string_append_c(out, '\n');
}

static void append_steps(const Page *page) {
  double total = 0;
  for (int step = 1; step <= page->known; step++)
    total += row_of(page->rows, step)->inside ? 0 : seconds_of(page, step);
  g_string_append_printf(page->out,
                         "<h2 id=steps>Steps and timing</h2>\n<p>%s in all. A pass leads to its "
                         "changes, and a count of ops to the whole IR.\n",
                         figure_seconds(total).text);
  if (page->known)
    append_chart(page);
  g_string_append(page->out,
                  "<div class=wide><table id=table>\n<tr><th>Step<th "
                  "class=left>Pass<th>Ops<th>Change<th class=left>Effect<th>Time<th>Share\n");
  for (int step = 0; step <= (int)page->rows->len; step++)
    append_row(page, step, total);
  g_string_append(page->out, "</table></div>\n");
}

static void append_dialects(const Page *page) {
  GString *out = page->out;
  g_autoptr(json_t) rows = json_array();
  g_autoptr(json_t) peaks = json_object(); // In the order in which the dialects appear.
  const char *dialect = NULL;
  json_t *count = NULL;
  for (int step = 0; step <= page->known; step++) {
    json_array_append_new(rows, counts_by_dialect(page_census(page, step)->ops));
    json_object_foreach (json_array_get(rows, step), dialect, count)
      json_count(peaks, dialect, MAX(json_integer_value(count) - json_get_int(peaks, dialect), 0));
  }
  g_string_append(out, "<details id=dialects><summary>Ops by dialect</summary>\n<div "
                       "class=wide><table>\n<tr><th>Step<th class=left>Pass");
  json_object_foreach (peaks, dialect, count)
    html_append_text(g_string_append(out, "<th>"), span_of(dialect));
  for (int step = 0; step <= page->known; step++) {
    append_step_name(page, step);
    json_object_foreach (peaks, dialect, count) {
      int own = json_get_int(json_array_get(rows, step), dialect);
      g_string_append_printf(out, own ? "<td style='background:#3b82f6%02x'>%d" : "<td>",
                             (int)(16 + (json_int_t)110 * own / json_integer_value(count)), own);
    }
  }
  g_string_append(out, "\n</table></div></details>\n");
}

void html_append_overview(const Page *page) {
  append_steps(page);
  append_dialects(page);
}
