#include "lib/exec/probed.h"

#include "lib/diff/align.h"
#include "lib/exec/handover.h"
#include "lib/pipeline/resolve.h"

static GArray *names_of_ops(Engine *engine, const Plan *plan, GError **error) {
  g_auto(Reply) reply = {0};
  if (!engine_ask(engine, &QUESTION(op_lines, plan, plan_length(plan), NULL), &reply, error))
    return NULL;
  GArray *items = g_array_new(false, false, sizeof(AlignItem));
  EACH_ITEM (op, REPLY(op_lines, &reply)->ops)
    g_array_append_vals(items, &(AlignItem){g_str_hash(op->op), (int)items->len}, 1);
  return items;
}

static GArray *line_up_ops(Engine *engine, const Plan *plan, const Plan *other, GError **error) {
  g_autoptr(GArray) own = names_of_ops(engine, plan, error);
  g_autoptr(GArray) others = own ? names_of_ops(engine, other, error) : NULL;
  if (!others)
    return NULL;
  g_autoptr(GArray) origins = g_array_set_size(g_array_new(false, false, sizeof(int)), own->len);
  memset(origins->data, -1, own->len * sizeof(int));
  return align(own, others, (int *)origins->data, error) ? g_steal_pointer(&origins) : NULL;
}

static GArray *follow_ops(Engine *engine, const Plan *plan, int from, GError **error) {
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

static bool has_program(const Step *pass, void *definitions) {
  const PassEntry *entry = catalog_find_with(definitions, pass->name);
  return entry && entry->origin == PASS_DEFINED_PROGRAM;
}

GArray *plan_origins(Engine *engine, const Plan *plan, const Plan *other, GError **error) {
  bool has_lineage = plan_common_prefix(plan, other) == plan_length(other);
  for (int number = plan_length(other) + 1; number <= plan_length(plan); number++)
    has_lineage &= !step_any_pass(plan_step(plan, number), has_program, plan->definitions);
  return has_lineage ? follow_ops(engine, plan, plan_length(other), error)
                     : line_up_ops(engine, plan, other, error);
}

Plan *plan_with_probes(Engine *engine, const Plan *plan, const GArray *origins, bool is_single,
                       GArray **lowered, GError **error) {
  g_autoptr(Plan) held = plan_hand_over(engine, plan, plan_length(plan), error);
  if (!held)
    return NULL;
  g_autoptr(Plan) with_lowering = plan_splice(
      plan, plan_length(plan) + 1, 0, held->source == plan->source ? NULL : held->source->absorbed);
  g_autoptr(GArray) in_result = plan_origins(engine, with_lowering, plan, error);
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
