#include "lib/lower/clash.h"

Plan *plan_without_clashes(Engine *engine, const Plan *plan, Renamed **renamed, GError **error) {
  g_auto(Reply) reply = {0};
  if (!engine_ask(engine, &QUESTION(rename_clashes, plan, plan_length(plan), NULL), &reply, error))
    return NULL;
  *renamed = g_steal_pointer(&reply.record);
  return plan_from_copy(plan, span_of_bytes(reply.text));
}

Plan *plan_from_copy(const Plan *plan, Span bytecode) {
  if (!bytecode.length)
    return plan_ref(plan);
  g_autoptr(Source) copy = source_derive(plan->source, "<copy>", bytecode, NULL, 0);
  return plan_new(copy, plan->anchor, NULL);
}
