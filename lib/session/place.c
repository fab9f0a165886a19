#include "lib/session/place.h"

#include "lib/session/rewrites.h"
#include "lib/session/stored.h"

/// Whether the step has a result of its own for its last rewrite to stand for.
static bool ends_well(Session *session, const Rewrites *rewrites) {
  if (rewrites->failure || rewrites->cycle)
    return false;
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "running the step,", 0);
  g_autoptr(GError) failure = NULL;
  return engine_reach(session->engine, rewrites->plan, rewrites->step, &failure);
}

bool place_inside(Session *session, const Plan *plan, int step, int k, Place *place,
                  GError **error) {
  *place = (Place){plan, step - 1};
  if (!k)
    return true;
  const Rewrites *rewrites = session_rewrites(session, plan, step, error);
  if (!rewrites)
    return false;
  int count = (int)rewrites->all->len;
  if (k > count)
    return fail(error, FAILURE_USAGE, "there is no rewrite %d.%d; step %d has %d", step, k, step,
                count);
  *place = (Place){plan, step, NULL, rewrites->all->pdata[k - 1]};
  if (k == count && ends_well(session, rewrites))
    return true;
  place->plan = plan_stopped(plan, step, place->rewrite->stop);
  g_ptr_array_add(session->held_plans, (Plan *)place->plan);
  return true;
}

bool place_text_is_inside(const char *text) {
  size_t digits = strspn(text, G_CSET_DIGITS);
  return digits && text[digits] == '.' && text[digits + 1] &&
         !text[digits + 1 + strspn(text + digits + 1, G_CSET_DIGITS)];
}

static bool parse_inside(Session *session, const char *text, Place *place, GError **error) {
  g_auto(GStrv) parts = g_strsplit(text, ".", 2);
  int step = 0, k = 0;
  if (!session->plan->source || !text_to_int(parts[0], 1, plan_length(session->plan), &step))
    return fail(error, FAILURE_USAGE, "there is no step '%.40s' to look inside", parts[0]);
  if (!text_to_int(parts[1], 0, G_MAXINT, &k))
    return fail(error, FAILURE_USAGE, "there is no rewrite '%.40s'", text);
  return place_inside(session, session->plan, step, k, place, error);
}

bool place_parse(Session *session, const char *text, Place *place, GError **error) {
  *place = (Place){session->plan, 0, NULL};
  if (place_text_is_inside(text) && !g_tree_lookup(session->marks, text))
    return parse_inside(session, text, place, error);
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
  if (place.rewrite)
    return g_strdup_printf("rewrite %d.%d, %s%s%s", place.step, place.rewrite->number,
                           place.rewrite->name, place.rewrite->op ? " on " : "",
                           place.rewrite->op ?: "");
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
  if (census && census->is_open && place.rewrite)
    session_warn(session, "the IR at %d.%d is not valid: %s", place.step, place.rewrite->number,
                 census->cause);
  else if (census && census->is_open)
    session_warn(session,
                 "the module at step %d is not valid, unless the nested steps after it mend it: %s",
                 place.step, census->cause);
}
