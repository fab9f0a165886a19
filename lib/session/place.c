#include "lib/session/place.h"

#include "lib/session/stored.h"

bool place_parse(const Session *session, const char *text, Place *place, GError **error) {
  *place = (Place){session->plan, 0, NULL};
  if (!text[strspn(text, G_CSET_DIGITS)])
    return text_to_int(text, 0, plan_length(session->plan), &place->step) ||
           fail(error, FAILURE_USAGE, "there is no step '%.40s'; the steps go from 0 to %d", text,
                plan_length(session->plan));
  const Plan *plan = session_find_mark(session, text, error);
  if (!plan)
    return false;
  *place = (Place){plan, plan_length(plan), text};
  return plan->source || fail(error, FAILURE_USAGE, "the mark '%s' has no module", text);
}

char *place_label(Place place) {
  if (place.mark)
    return g_strconcat("mark ", place.mark, NULL);
  return place.step
             ? g_strdup_printf("step %d, %s", place.step, plan_step(place.plan, place.step)->text)
             : g_strdup("source");
}

GBytes *place_print(Session *session, Place place, const PrintRequest *request, GError **error) {
  if (!plan_can(place.plan, CAN_RUN_PASSES))
    return stored_print(place.plan, place.step, request ? request->symbol : NULL, error);
  return engine_ask_text(session->engine, &QUESTION(print, place.plan, place.step, request), error);
}

GBytes *place_print_module(Session *session, Place place, const PrintRequest *request,
                           GError **error) {
  return plan_can(place.plan, CAN_RUN_PASSES) ? place_print(session, place, request, error)
                                              : stored_module(place.plan, place.step, error);
}

bool place_has_module(Place place) {
  if (plan_can(place.plan, CAN_RUN_PASSES))
    return true;
  g_autoptr(GBytes) module = stored_module(place.plan, place.step, NULL);
  return module;
}

Plan *place_go_on_from(Place place, Span text) {
  const Plan *old = place.plan;
  if (!plan_can(old, CAN_RUN_PASSES)) {
    g_autoptr(Source) source = source_from_text("<edit>", text);
    return plan_new(source, MODULE_OP, NULL);
  }
  g_autoptr(Source) source = source_derive(old->source, "<edit>", text, old->steps, place.step);
  g_autoptr(Plan) later = plan_splice(old, 1, place.step, NULL);
  return plan_new(source, later->anchor, later->steps);
}

bool place_find(Session *session, Place place, const FindRequest *request, Reply *reply,
                GError **error) {
  if (!plan_can(place.plan, CAN_RUN_PASSES)) {
    g_autoptr(GBytes) dumps = stored_print(place.plan, place.step, NULL, error);
    g_autoptr(Plan) plan = dumps ? stored_plan_of_dumps(dumps) : NULL;
    return plan && engine_ask(session->engine, &QUESTION(find, plan, 0, request), reply, error);
  }
  const Census *census = engine_census(session->engine, place.plan, place.step, error);
  if (!census || !counts_matching(census->ops, request->glob))
    return census;
  return engine_ask(session->engine, &QUESTION(find, place.plan, place.step, request), reply,
                    error);
}

Census *place_census(Session *session, Place place, GError **error) {
  if (!plan_can(place.plan, CAN_RUN_PASSES)) {
    g_autoptr(GBytes) dump = stored_print(place.plan, place.step, NULL, error);
    return dump ? stored_census(session, dump, error) : NULL;
  }
  return engine_census_copy(session->engine, place.plan, place.step, error);
}

Census *place_census_before(Session *session, const Place places[2], GError **error) {
  if (places[0].plan != places[1].plan || plan_can(places[0].plan, CAN_RUN_PASSES))
    return place_census(session, places[0], error);
  g_autoptr(GBytes) dump =
      stored_earlier(session, places[0].plan, places[0].step, places[1].step, error);
  return dump ? stored_census(session, dump, error) : NULL;
}

GBytes *place_print_failed(Session *session, const PrintRequest *request, GError **error) {
  int stored = plan_can(session->plan, CAN_RUN_PASSES) ? 0 : stored_failed_step(session->plan);
  if (stored)
    return stored_print(session->plan, stored, request->symbol, error);
  if (!session->failure) {
    fail(error, FAILURE_USAGE, "no step has failed");
    return NULL;
  }
  const Plan *plan = session->failed_plan;
  int step = failure_detail(session->failure)->step;
  FailureKind kind = failure_kind(session->failure);
  if (kind != FAILURE_PASS && kind != FAILURE_VERIFIER) {
    fail(error, FAILURE_UNSUPPORTED,
         "step %d left no IR, since its process ended; `print %d` shows what it was given", step,
         step - 1);
    return NULL;
  }
  g_autoptr(Slice) slice = slice_new(plan, step - 1, step);
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "running the failed step", 0);
  return engine_ask_text(
      session->engine,
      &QUESTION(print_failed, plan, step - 1, &(PrintFailedRequest){slice, *request}), error);
}

static json_t *describe_result(const StepResult *result) {
  const Census *census = result->census;
  return json_pack("{sf si ss ss*}", "seconds", result->run->seconds, "ops", census->total, "state",
                   census->changed || census->relocated ? "changed" : "unchanged", "only",
                   census->relocated && !census->changed ? "locations" : NULL);
}

json_t *place_list(Session *session) {
  const Plan *plan = session->plan;
  if (!plan_can(plan, CAN_RUN_PASSES))
    return stored_list(plan);
  json_t *rows = json_array();
  int known = plan->source ? engine_known(session->engine, plan) : -1;
  g_autoptr(GPtrArray) results =
      plan->source ? engine_results(session->engine, plan, plan_length(plan)) : NULL;
  for (int number = 1; number <= plan_length(plan); number++) {
    json_t *row = json_pack("{si ss}", "step", number, "text", plan_step(plan, number)->text);
    const StepResult *result = results ? results->pdata[number] : NULL;
    if (result && number <= known)
      json_object_update_new(row, describe_result(result));
    else if (result && result->failed)
      json_object_update_new(row, json_pack("{ss ss}", "state", "failed", "failure",
                                            failure_kind_name(result->failure)));
    json_array_append_new(rows, row);
  }
  return rows;
}

const Census *place_known_census(Session *session, Place place) {
  bool is_known = plan_can(place.plan, CAN_RUN_PASSES) &&
                  engine_known(session->engine, place.plan) >= place.step;
  return is_known ? engine_census(session->engine, place.plan, place.step, NULL) : NULL;
}

bool place_reach(Session *session, Place place, GError **error) {
  return !plan_can(place.plan, CAN_RUN_PASSES) ||
         engine_reach(session->engine, place.plan, place.step, error);
}

void place_warn_if_invalid(Session *session, Place place) {
  const Census *census = place_known_census(session, place);
  if (census && census->is_open)
    session_warn(session,
                 "the module at step %d is not valid, unless the nested steps after it mend it: %s",
                 place.step, census->cause);
}
