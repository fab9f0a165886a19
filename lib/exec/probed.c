#include "lib/exec/probed.h"

#include "lib/exec/handover.h"

GArray *plan_origins(Engine *engine, const Plan *plan, int from, GError **error) {
  g_autoptr(GArray) origins = g_array_new(false, false, sizeof(int));
  const Census *census = engine_census(engine, plan, plan_length(plan), error);
  if (!census)
    return NULL;
  for (int i = 0, total = census->total; from == plan_length(plan) && i < total; i++)
    g_array_append_val(origins, i);
  if (origins->len)
    return g_steal_pointer(&origins);
  g_autoptr(Slice) slice = slice_new(plan, from, plan_length(plan));
  slice->one_thread = true;
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "following the ops:", 0);
  g_auto(Reply) reply = {0};
  if (!engine_ask(engine, &QUESTION(op_parents, plan, from, slice), &reply, error))
    return NULL;
  EACH_ITEM (op, REPLY(op_parents, &reply)->ops)
    g_array_append_val(origins, op->index);
  return g_steal_pointer(&origins);
}

Plan *plan_with_probes(Engine *engine, const Plan *plan, const GArray *origins, bool is_single,
                       GArray **lowered, GError **error) {
  g_autoptr(Plan) held = plan_hand_over(engine, plan, plan_length(plan), error);
  if (!held)
    return NULL;
  g_autoptr(Plan) with_lowering = plan_splice(
      plan, plan_length(plan) + 1, 0, held->source == plan->source ? NULL : held->source->absorbed);
  g_autoptr(GArray) in_result = plan_origins(engine, with_lowering, plan_length(plan), error);
  if (!in_result)
    return NULL;
  g_autofree int *each = g_new(int, in_result->len);
  for (guint i = 0; i < in_result->len; i++) {
    guint op = g_array_index(in_result, int, i);
    each[i] = op < origins->len ? g_array_index(origins, int, op) : -1;
  }
  ProbeOrder order = {{each, (int)in_result->len}, is_single};
  g_autoptr(Plan) probed = plan_with_step(held, STEP_OF_QUERY(add_probes, &order));
  if (!engine_reach(engine, probed, plan_length(probed), error))
    return NULL;
  if (lowered)
    *lowered = g_steal_pointer(&in_result);
  return g_steal_pointer(&probed);
}

Plan *plan_with_one_probe(Engine *engine, const Plan *plan, int op, GError **error) {
  g_autoptr(GArray) origins = g_array_new(false, false, sizeof(int));
  for (int i = 0; i <= op; i++)
    g_array_append_vals(origins, &(int){i == op ? op : -1}, 1);
  return plan_with_probes(engine, plan, origins, true, NULL, error);
}
