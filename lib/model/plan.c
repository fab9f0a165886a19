#include "lib/model/plan.h"

#include "lib/pipeline/catalog.h"
#include "lib/pipeline/resolve.h"
#include "lib/support/json.h"

Plan *plan_new(const Source *source, const char *anchor, const GPtrArray *steps) {
  Plan *plan = g_rc_box_new0(Plan);
  plan->source = source ? source_ref(source) : NULL;
  plan->anchor = g_strdup(anchor);
  plan->steps = steps_new();
  if (steps)
    steps_append(plan->steps, steps);
  return plan;
}

Plan *plan_splice(const Plan *plan, int first, int removed, const GPtrArray *steps) {
  Plan *result = plan_new(plan->source, plan->anchor, NULL);
  for (int number = 1; number < first; number++)
    g_ptr_array_add(result->steps, step_ref(plan_step(plan, number)));
  if (steps)
    steps_append(result->steps, steps);
  for (int number = first + removed; number <= plan_length(plan); number++)
    g_ptr_array_add(result->steps, step_ref(plan_step(plan, number)));
  return result;
}

Plan *plan_truncate(const Plan *plan, int last) {
  return plan_splice(plan, last + 1, plan_length(plan) - last, NULL);
}

static void plan_clear(Plan *plan) {
  g_clear_pointer(&plan->source, source_unref);
  g_free(plan->anchor);
  g_ptr_array_unref(plan->steps);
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
    resolve_definitions(step, steps);
  return steps;
}

char *plan_pipeline_text(const Plan *plan) {
  g_autoptr(GPtrArray) steps = plan_expanded_steps(plan);
  return steps_print(steps, plan->anchor);
}

/// The text of a step with defined pipelines expanded. `visit` gets each pass in it.
static char *expanded_text(const Step *step, bool (*visit)(const Step *, void *), void *data) {
  if (!step->group && !pass_is_defined(catalog_find(step->name)))
    return g_strdup(step->text);
  g_autoptr(GPtrArray) expanded = steps_new();
  resolve_definitions(step, expanded);
  EACH (const Step, inner, expanded)
    step_any_pass(inner, visit, data);
  return steps_print(expanded, NULL);
}

static bool add_definition(const Step *pass, void *definitions) {
  const PassEntry *entry = catalog_find(pass->name);
  if (pass_is_defined(entry))
    json_object_set_new(definitions, entry->name,
                        json_pack("{so so*}", "body", json_text(entry->body), "path",
                                  entry->path ? json_text(entry->path) : NULL));
  return false;
}

json_t *plan_recipe(const Plan *plan, int from, int to) {
  json_t *definitions = json_object(), *steps = json_array(), *distinct = json_object();
  for (int number = 1; number <= plan_length(plan); number++) {
    const Step *step = plan_step(plan, number);
    g_autofree char *text = expanded_text(step, add_definition, definitions);
    json_object_set_new_nocheck(distinct, text, json_true());
    if (number <= from || number > to)
      continue;
    bool group_goes_on = number < plan_length(plan) && step_is_nested(step) &&
                         step_is_nested(plan_step(plan, number + 1));
    json_array_append_new(steps,
                          json_pack("{si ss sb sb}", "number", number, "text", text, "effects",
                                    step_has(step, pass_has_effects), "open", group_goes_on));
  }
  return json_pack("{ss so so so}", "anchor", plan->anchor, "steps", steps, "pipeline", distinct,
                   "definitions", definitions);
}

static bool add_serial(const Step *pass, void *serial) {
  const PassEntry *entry = catalog_find(pass->name);
  *(unsigned *)serial = MAX(*(unsigned *)serial, entry ? entry->serial : 0);
  return false;
}

char *plan_step_key(const Step *step) {
  unsigned newest_definition = 0;
  g_autofree char *text = expanded_text(step, add_serial, &newest_definition);
  return newest_definition ? g_strdup_printf("%s#%u", text, newest_definition)
                           : g_steal_pointer(&text);
}
