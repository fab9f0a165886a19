#include "repl/view/check_view.h"

#include "lib/support/json.h"
#include "repl/view/output.h"

enum { FUNCTION_LIMIT = 12 };

static void show_row(const json_t *row, const char *label, int width) {
  const char *state = json_get_string(row, "state"), *reason = json_get_string(row, "reason");
  bool differs = strcmp(state, "differs") == 0, is_shared = strcmp(state, "shared") == 0;
  output_printf(STYLE_PLAIN, "%3d  %-*s ", json_get_int(row, "step"), width, label);
  if (is_shared)
    output_printf(STYLE_WARNING, "not independently checked: the reference uses this pass too");
  else
    output_printf(differs                           ? STYLE_ERROR
                  : strcmp(state, "unchecked") == 0 ? STYLE_WARNING
                                                    : STYLE_GOOD,
                  "%s", state);
  if (reason && !differs)
    output_printf(STYLE_PLAIN, "%s %s", json_get_int(row, "functions") ? "," : ":", reason);
  output_printf(STYLE_PLAIN, "\n");
}

static void show_function(const json_t *function) {
  int inputs = json_get_int(function, "compared") ?: json_get_int(function, "inputs"),
      set_aside = json_get_int(function, "set_aside");
  const char *reason = json_get_string(function, "reason");
  output_printf(STYLE_SYMBOL, "@%s", json_get_string(function, "name"));
  if (!inputs) {
    output_printf(STYLE_WARNING, ": not compared: %s\n", reason);
    return;
  }
  output_printf(STYLE_PLAIN, ": %s on %d input%s, %d set aside",
                json_get_int(function, "compared") ? "compared" : "executed", inputs,
                PLURAL(inputs), set_aside);
  if (json_get_bool(function, "partly"))
    output_printf(STYLE_WARNING, "; only in part, since %s", reason);
  else if (set_aside)
    output_printf(STYLE_FAINT, "; on the first of those, %s", reason);
  output_printf(STYLE_PLAIN, "\n");
}

void check_show(const json_t *report, const Plan *plan, const char *against) {
  int width = 44;
  EACH (const Step, step, plan->steps)
    width = CLAMP((int)strlen(step->text), width, 64);
  size_t index = 0;
  json_t *item = NULL;
  json_array_foreach (json_object_get(report, "steps"), index, item) {
    const char *own = index && !against ? plan_step(plan, (int)index)->text : "source";
    show_row(item, !against ? own : index ? "the result" : against, width);
  }
  const json_t *functions = json_object_get(report, "functions");
  size_t shown = output_is_terminal() ? MIN(json_array_size(functions), FUNCTION_LIMIT)
                                      : json_array_size(functions);
  for (index = 0; index < shown; index++)
    show_function(json_array_get(functions, index));
  if (shown < json_array_size(functions))
    output_printf(STYLE_FAINT, "and %zu more functions\n", json_array_size(functions) - shown);
}
