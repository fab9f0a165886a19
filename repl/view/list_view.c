#include "repl/view/list_view.h"

#include "lib/support/json.h"
#include "repl/view/output.h"

enum { WIDEST_TEXT = 60 };

const char *step_state_name(StepState state) {
  static const char *const names[] = {[STEP_UNCHANGED] = "unchanged",
                                      [STEP_RELOCATED] = "changed",
                                      [STEP_CHANGED] = "changed",
                                      [STEP_FAILED] = "failed"};
  return names[state];
}

static int indent_of(const GArray *rows, int step) {
  return row_of(rows, step)->inside ? 2 + indent_of(rows, row_of(rows, step)->inside) : 0;
}

static void print_row(const GArray *rows, int step, int width, bool with_options) {
  const StepRow *row = row_of(rows, step);
  const char *state = step_state_name(row->state);
  bool is_idle = row->state == STEP_UNCHANGED;
  int indent = indent_of(rows, step);
  output_printf(is_idle ? STYLE_FAINT : STYLE_PLAIN, "%*d  %*s%-*s",
                MAX(g_snprintf(NULL, 0, "%u", rows->len), 3), step, indent, "",
                state ? MAX(width - indent, 0) : 0, row->text);
  if (row->is_measured)
    output_printf(STYLE_FAINT, " %10s %7d ops", figure_seconds(row->seconds).text, row->ops);
  if (state)
    output_printf(is_idle                     ? STYLE_FAINT
                  : row->state == STEP_FAILED ? STYLE_ERROR
                                              : STYLE_GOOD,
                  "  %s", state);
  if (row->state == STEP_RELOCATED)
    output_printf(STYLE_FAINT, " (locations only)");
  if (row->has_failure && row->failure != FAILURE_PASS)
    output_printf(STYLE_PLAIN, " (%s)", failure_kind_name(row->failure));
  if (row->nested)
    output_printf(STYLE_FAINT, ", from %d", step - row->nested);
  if (row->options && with_options)
    output_printf(STYLE_FAINT, "  {%s}", row->options);
  output_printf(STYLE_PLAIN, "\n");
}

static json_t *row_to_json(int step, const StepRow *row) {
  return json_pack(
      "{si so so* so* ss* ss* ss* ss* so*}", "step", step, "text", json_text(row->text), "seconds",
      row->is_measured ? json_real(row->seconds) : NULL, "ops",
      row->is_measured ? json_integer(row->ops) : NULL, "state", step_state_name(row->state),
      "only", row->state == STEP_RELOCATED ? "locations" : NULL, "failure",
      row->has_failure ? failure_kind_name(row->failure) : NULL, "options", row->options, "inside",
      row->inside ? json_integer(row->inside) : NULL);
}

void list_show(const GArray *rows, const GArray *steps, guint gap, bool with_options) {
  const int *each = (const int *)steps->data;
  int width = 0;
  for (guint i = 0; i < steps->len; i++)
    width = MAX(width, MIN(indent_of(rows, each[i]) + (int)strlen(row_of(rows, each[i])->text),
                           WIDEST_TEXT));
  json_t *shown = json_array();
  for (guint i = 0; i < steps->len; i++) {
    if (gap && i == gap)
      output_printf(STYLE_FAINT, "...\n");
    print_row(rows, each[i], width, with_options);
    if (output_format() != OUTPUT_TEXT)
      json_array_append_new(shown, row_to_json(each[i], row_of(rows, each[i])));
  }
  output_result("steps", shown);
}
