// The table that `timing on` shows.
#include "lib/support/json.h"
#include "repl/view/output.h"
#include "repl/view/views.h"

char *timing_bar(double seconds, double longest) {
  int filled = longest > 0 ? (int)(TIMING_BAR_WIDTH * seconds / longest + 0.5) : 0;
  GString *bar = g_string_new(NULL);
  for (int i = 0; i <= TIMING_BAR_WIDTH; i++)
    g_string_append(bar, i >= filled ? " " : g_get_charset(NULL) ? "█" : "#");
  return g_string_free(bar, false);
}

static void report_figures(const char *label, double seconds, double total, double longest) {
  output_report(STYLE_PLAIN, "%5s %10s %5.1f%%  ", label, figure_seconds(seconds).text,
                total > 0 ? 100 * seconds / total : 0);
  if (!output_errors_on_terminal())
    return;
  g_autofree char *bar = timing_bar(seconds, longest);
  output_report(STYLE_VALUE, "%s", bar);
}

void timing_report(const json_t *rows) {
  double total = 0, longest = 0;
  size_t index = 0;
  json_t *row = NULL, *seconds = NULL;
  json_array_foreach (rows, index, row) {
    total += json_get_number(row, "seconds");
    longest = MAX(longest, json_get_number(row, "seconds"));
  }
  output_report(STYLE_STRONG, "%5s %10s %6s  %*spass\n", "step", "wall time", "share",
                output_errors_on_terminal() ? TIMING_BAR_WIDTH + 1 : 0, "");
  json_array_foreach (rows, index, row) {
    g_autofree char *number = g_strdup_printf("%d", json_get_int(row, "step"));
    report_figures(number, json_get_number(row, "seconds"), total, longest);
    output_report(STYLE_PLAIN, "%s", json_get_string(row, "text"));
    if (json_get_string(row, "failure"))
      output_report(STYLE_ERROR, "  (until it failed)");
    output_report(STYLE_FAINT, "%s\n", json_get_bool(row, "reused") ? "  (reused)" : "");
    const char *pass = NULL;
    json_object_foreach (json_object_get(row, "passes"), pass, seconds) {
      report_figures("", json_number_value(seconds), total, longest);
      output_report(STYLE_FAINT, "  %s\n", pass);
    }
  }
  output_report(STYLE_STRONG, "%5s %10s\n", "total", figure_seconds(total).text);
}
