#include "lib/pipeline/plan.h"

#include "lib/pipeline/catalog.h"
#include "lib/pipeline/definitions.h"
#include "lib/pipeline/resolve.h"

Plan *plan_new(const Source *source, const char *anchor, const GPtrArray *steps) {
  Plan *plan = g_rc_box_new0(Plan);
  plan->source = source ? source_ref(source) : NULL;
  plan->anchor = g_strdup(anchor);
  plan->steps = steps_new();
  plan->definitions = g_ptr_array_ref(catalog_definitions());
  if (steps)
    steps_append(plan->steps, steps);
  return plan;
}

/// Takes the references to `steps` and `definitions`.
static Plan *plan_like(const Plan *plan, GPtrArray *steps, Definitions *definitions) {
  Plan *result = g_rc_box_new(Plan);
  *result = (Plan){plan->source ? source_ref(plan->source) : NULL, g_strdup(plan->anchor), steps,
                   definitions};
  return result;
}

Plan *plan_with_definition(const Plan *plan, const PassEntry *definition) {
  return plan_like(plan, g_ptr_array_ref(plan->steps),
                   definitions_with(plan->definitions, definition));
}

Plan *plan_splice(const Plan *plan, int first, int removed, const GPtrArray *steps) {
  Plan *result = plan_like(plan, steps_new(), g_ptr_array_ref(plan->definitions));
  for (int number = 1; number < first; number++)
    g_ptr_array_add(result->steps, step_ref(plan_step(plan, number)));
  if (steps)
    steps_append(result->steps, steps);
  for (int number = first + removed; number <= plan_length(plan); number++)
    g_ptr_array_add(result->steps, step_ref(plan_step(plan, number)));
  return result;
}

Plan *plan_with_step(const Plan *plan, Step *step) {
  g_autoptr(GPtrArray) steps = steps_new();
  g_ptr_array_add(steps, step);
  return plan_splice(plan, plan_length(plan) + 1, 0, steps);
}

Plan *plan_stopped(const Plan *plan, int number, int stop) {
  g_autoptr(Step) partial = step_partial(plan_step(plan, number), stop);
  g_autoptr(GPtrArray) steps = steps_of(partial);
  return plan_splice(plan, number, 1, steps);
}

Plan *plan_truncate(const Plan *plan, int last) {
  return plan_splice(plan, last + 1, plan_length(plan) - last, NULL);
}

static void plan_clear(Plan *plan) {
  g_clear_pointer(&plan->source, source_unref);
  g_free(plan->anchor);
  g_ptr_array_unref(plan->steps);
  g_ptr_array_unref(plan->definitions);
}

Plan *plan_ref(const Plan *plan) {
  return g_rc_box_acquire((Plan *)plan);
}

void plan_unref(Plan *plan) {
  g_rc_box_release_full(plan, (GDestroyNotify)plan_clear);
}

void plan_replace(Plan **plan, Plan *replacement) {
  g_clear_pointer(plan, plan_unref);
  *plan = replacement;
}

bool plan_wraps_in_module(const Plan *plan) {
  return strcmp(plan->anchor, MODULE_OP) == 0 || strcmp(plan->anchor, ANY_OP) == 0;
}

GPtrArray *plan_expanded_steps(const Plan *plan) {
  GPtrArray *steps = steps_new();
  EACH (const Step, step, plan->steps)
    resolve_definitions(plan->definitions, step, steps);
  return steps;
}

char *plan_pipeline_text(const Plan *plan) {
  g_autoptr(GPtrArray) steps = plan_expanded_steps(plan);
  return steps_print(steps, plan->anchor);
}

typedef struct {
  const Plan *plan;
  StepSurvey *survey;
} Surveyor;

static bool survey_pass(const Step *pass, void *data) {
  const Surveyor *surveyor = data;
  StepSurvey *survey = surveyor->survey;
  if (step_is_built_in(pass))
    return false;
  const PassEntry *entry = catalog_find_with(surveyor->plan->definitions, pass->name);
  survey->has_effects |= pass_has_effects(entry);
  survey->reads_files |= pass_may_read_files(entry, *pass->options);
  if (pass_is_defined(entry) && survey->definitions &&
      !g_ptr_array_find(survey->definitions, entry, NULL))
    g_ptr_array_add(survey->definitions, (gpointer)entry);
  return false;
}

char *plan_survey_step(const Plan *plan, int number, StepSurvey *survey) {
  g_autoptr(GPtrArray) expanded = steps_new();
  resolve_definitions(plan->definitions, plan_step(plan, number), expanded);
  EACH (const Step, inner, expanded)
    step_any_pass(inner, survey_pass, &(Surveyor){plan, survey});
  return steps_print(expanded, NULL);
}

char *plan_step_key(const Plan *plan, int number) {
  g_autoptr(GPtrArray) used = g_ptr_array_new();
  g_autofree char *text = plan_survey_step(plan, number, &(StepSurvey){used});
  GString *key = g_string_new(text);
  EACH (const PassEntry, entry, used)
    g_string_append_printf(key, "#%u", entry->serial);
  if (plan_step(plan, number)->stop)
    g_string_append_printf(key, "@%d", plan_step(plan, number)->stop);
  return g_string_free(key, false);
}

bool plan_has_step(const Plan *plan, const char *text) {
  for (int number = 1; number <= plan_length(plan); number++) {
    g_autofree char *own = plan_survey_step(plan, number, &(StepSurvey){0});
    if (strcmp(own, text) == 0)
      return true;
  }
  return false;
}

int plan_common_prefix(const Plan *a, const Plan *b) {
  if (a->source != b->source || strcmp(a->anchor, b->anchor) != 0)
    return -1;
  int number = 1;
  for (; number <= MIN(plan_length(a), plan_length(b)); number++) {
    if (plan_step(a, number) == plan_step(b, number) && a->definitions == b->definitions)
      continue;
    g_autofree char *left = plan_step_key(a, number);
    g_autofree char *right = plan_step_key(b, number);
    if (strcmp(left, right) != 0)
      break;
  }
  return number - 1;
}
