// The verdicts of `check`.
#include "lib/check/difference.h"
#include "lib/support/json.h"
#include "repl/view/output.h"
#include "repl/view/views.h"

enum { FUNCTION_LIMIT = 12 };

static const struct {
  const char *name;
  Style style;
  const char *phrase; // If it is not the name.
} verdicts[] = {
    [VERDICT_UNCHECKED] = {"unchecked", STYLE_WARNING},
    [VERDICT_REFERENCE] = {"reference", STYLE_GOOD},
    [VERDICT_UNCHANGED] = {"unchanged", STYLE_GOOD},
    [VERDICT_PROVED] = {"proved", STYLE_GOOD},
    [VERDICT_SAME] = {"same", STYLE_GOOD},
    [VERDICT_SHARED] = {"shared", STYLE_WARNING,
                        "not independently checked: the reference uses this pass too"},
    [VERDICT_DIFFERS] = {"differs", STYLE_ERROR},
};

static json_t *text_or_null(const char *text) {
  return text ? json_text(text) : NULL;
}

static json_t *row_json(const StepVerdict *row) {
  json_t *json = json_pack("{si ss so*}", "step", row->step, "state", verdicts[row->verdict].name,
                           "reason", text_or_null(row->reason));
  if (row->has_error)
    json_object_set_new(json, "error", json_real(row->error));
  const Subject *subject = row->differing;
  if (!subject) {
    if (row->verdict != VERDICT_UNCHANGED)
      json_object_update_new(
          json, json_pack("{si si}", "functions", row->functions, "inputs", row->inputs));
    return json;
  }
  g_autofree char *difference = difference_describe(subject->finding->difference);
  g_autofree char *line = check_exec_line(subject);
  json_object_update_new(json, json_pack("{so so so*}", "reason",
                                         json_text(row->reason ?: difference), "function",
                                         json_text(subject->name), "exec", text_or_null(line)));
  const Statistics *sums = subject->finding->difference->statistics;
  if (sums)
    json_object_set_new(json, "statistics", record_to_json(Statistics_type(), sums));
  return json;
}

static void show_row(const StepVerdict *row, const char *label, int width) {
  output_printf(STYLE_PLAIN, "%3d  %-*s ", row->step, width, label);
  output_printf(verdicts[row->verdict].style, "%s",
                verdicts[row->verdict].phrase ?: verdicts[row->verdict].name);
  if (row->has_error)
    output_printf(STYLE_PLAIN, ", largest error %.3g", row->error);
  if (row->reason)
    output_printf(STYLE_PLAIN, "%s %s", row->functions ? "," : ":", row->reason);
  output_printf(STYLE_PLAIN, "\n");
}

static bool is_refuted(const Subject *subject) {
  return subject->finding && subject->finding->is_proved && subject->finding->difference;
}

static const char *problem_of(const Subject *subject) {
  return subject->is_proved || is_refuted(subject) ? NULL : subject->problem ?: "it was not reached";
}

static json_t *function_json(const Subject *subject) {
  const Samples *samples = subject->samples ?: &(Samples){.reason = problem_of(subject)};
  return json_pack("{so si si si sb sb sb so*}", "name", json_text(subject->name), "inputs",
                   samples->valid.count, "compared", subject->compared, "set_aside",
                   samples->set_aside, "partly", samples->is_doubtful, "proved", subject->is_proved,
                   "model", subject->samples && subject->function->is_model, "reason",
                   text_or_null(samples->reason));
}

static void show_function(const Subject *subject) {
  const Samples *samples = subject->samples;
  output_printf(STYLE_SYMBOL, "@%s", subject->name);
  if (!samples && problem_of(subject)) {
    output_printf(STYLE_WARNING, ": not compared: %s\n", problem_of(subject));
    return;
  }
  if (!samples) {
    output_printf(STYLE_PLAIN, ": compared by the solver\n");
    return;
  }
  int inputs = subject->compared ?: samples->valid.count;
  output_printf(STYLE_PLAIN, ": %s on %d input%s, %d set aside",
                subject->compared ? "compared" : "executed", inputs, PLURAL(inputs),
                samples->set_aside);
  if (subject->function->is_model)
    output_printf(STYLE_FAINT, "; as a model, with guards only on the preconditions of its ops");
  if (samples->is_doubtful) {
    output_printf(STYLE_WARNING, "; only in part, since %s", samples->reason);
  } else if (samples->set_aside) {
    if (subject->finding && !subject->finding->difference && !subject->problem)
      output_printf(STYLE_GOOD, "; it passes");
    output_printf(STYLE_FAINT, " (the source does not take the ones set aside, as when %s)",
                  samples->reason);
  }
  output_printf(STYLE_PLAIN, "\n");
}

void check_show(const CheckReport *report, const Plan *plan, const char *against) {
  int width = 44;
  EACH (const Step, step, plan->steps)
    width = CLAMP((int)strlen(step->text), width, 64);
  json_t *rows = json_array(), *functions = json_array();
  EACH_ITEM (row, report->steps) {
    bool is_first = row == report->steps.at;
    if (against)
      show_row(row, is_first ? against : "the result", width);
    else
      show_row(row, is_first ? "source" : plan_step(plan, row->step)->text, width);
    json_array_append_new(rows, row_json(row));
  }
  guint count = report->subjects->len,
        shown = output_is_terminal() ? MIN(count, FUNCTION_LIMIT) : count;
  for (guint i = 0; i < count; i++) {
    if (i < shown)
      show_function(report->subjects->pdata[i]);
    json_array_append_new(functions, function_json(report->subjects->pdata[i]));
  }
  if (shown < count)
    output_printf(STYLE_FAINT, "and %u more functions\n", count - shown);
  output_result("steps", rows);
  output_result("functions", functions);
}
