// Steps that MLIR has no pass for. Each is defined from PDL patterns that are written for the IR.
#include "lib/lower/stages.h"
#include "lib/pipeline/definitions.h"

static bool runs(const Plan *plan, const char *name) {
  EACH (const Step, step, plan->steps)
    if (strcmp(step->name, name) == 0)
      return true;
  return false;
}

/// A name that an earlier step has gets a number.
static Plan *with_patterns(const Plan *plan, const char *text, GBytes *patterns) {
  g_autoptr(GPtrArray) parsed = steps_parse(text, NULL, NULL);
  const Step *wanted = parsed->pdata[0];
  g_autofree char *body = span_copy(span_of_bytes(patterns));
  g_autofree char *name = g_strdup(wanted->name);
  for (int number = 2; runs(plan, name); number++) {
    g_free(name);
    name = g_strdup_printf("%s-%d", wanted->name, number);
  }
  g_autoptr(PassEntry) definition = definition_new(name, PASS_DEFINED_SCRIPT, body, NULL);
  g_autoptr(Plan) defined = plan_with_definition(plan, definition);
  return plan_with_step(defined, step_new((const char *const *)wanted->nest, name, NULL, NULL));
}

Plan *plan_with_softmax_on_tensors(Engine *engine, const Plan *plan, GError **error) {
  int last = plan_length(plan);
  g_auto(Reply) reply = {0};
  if (json_object_get(engine_census(engine, plan, last, NULL)->ops, "linalg.softmax") &&
      !engine_ask(engine, &QUESTION(softmax_patterns, plan, last, NULL), &reply, error))
    return NULL;
  return span_of_bytes(reply.text).length ? with_patterns(plan, "softmax-on-tensors", reply.text)
                                          : plan_ref(plan);
}

Plan *plan_with_formulas(Engine *engine, const Plan *plan, const char *step, const char *target,
                         GError **error) {
  g_auto(Reply) reply = {0};
  FormulasRequest request = {.target = target};
  if (!plan_can(plan, CAN_USE_DIALECTS) ||
      !engine_ask(engine, &QUESTION(formula_patterns, plan, plan_length(plan), &request), &reply,
                  error) ||
      !span_of_bytes(reply.text).length)
    return NULL;
  return with_patterns(plan, step, reply.text);
}
