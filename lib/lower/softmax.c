#include "lib/lower/softmax.h"

#include "lib/pipeline/definitions.h"

#define PASS_NAME "softmax-on-tensors"

Plan *softmax_use_tensors(Engine *engine, const Plan *plan, GError **error) {
  int last = plan_length(plan);
  g_auto(Reply) reply = {0};
  if (json_object_get(engine_census(engine, plan, last, NULL)->ops, "linalg.softmax") &&
      !engine_ask(engine, &QUESTION(softmax_patterns, plan, last, NULL), &reply, error))
    return NULL;
  g_autofree char *patterns = span_copy(span_of_bytes(reply.text));
  if (!*patterns)
    return plan_ref(plan);
  g_autoptr(PassEntry) definition = definition_new(PASS_NAME, PASS_DEFINED_SCRIPT, patterns, NULL);
  g_autoptr(Plan) defined = plan_with_definition(plan, definition);
  g_autoptr(Step) step = step_new(NULL, PASS_NAME, NULL, NULL);
  g_autoptr(GPtrArray) steps = steps_of(step);
  return plan_splice(defined, last + 1, 0, steps);
}
