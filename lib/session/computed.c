// The steps of a pipeline, which the engine computes.
#include "lib/session/provider.h"

static Plan *open_source(Source *source, GError **error G_GNUC_UNUSED) {
  return plan_new(source, MODULE_OP, NULL);
}

static int last_computed(Session *session, const Plan *plan) {
  return plan->source ? engine_known(session->engine, plan) : -1;
}

static void describe_success(const StepResult *result, StepRow *row) {
  const Census *census = result->census;
  row->state = census->changed ? STEP_CHANGED : census->relocated ? STEP_RELOCATED : STEP_UNCHANGED;
  row->is_reached = row->is_measured = true;
  row->seconds = result->run->seconds;
  row->ops = census->total;
}

static void list(Session *session, const Plan *plan, StepRow *rows) {
  int known = last_computed(session, plan);
  g_autoptr(GPtrArray) results =
      plan->source ? engine_results(session->engine, plan, plan_length(plan)) : NULL;
  for (int number = 1; number <= plan_length(plan); number++) {
    const Step *step = plan_step(plan, number);
    const StepResult *result = results ? results->pdata[number] : NULL;
    StepRow *row = &rows[number - 1];
    *row = (StepRow){.text = g_strdup(step->text), .brief = step->leaf};
    if (result && number <= known) {
      describe_success(result, row);
    } else if (result && result->failed) {
      row->state = STEP_FAILED;
      row->has_failure = true;
      row->failure = result->failure;
    }
  }
}

static bool reach(Session *session, Place place, GError **error) {
  return engine_reach(session->engine, place.plan, place.step, error);
}

static GBytes *print_into(Session *session, Place place, const PrintRequest *request, int sink,
                          GError **error) {
  Question question = QUESTION(print, place.plan, place.step, request);
  question.sink = sink;
  return engine_ask_text(session->engine, &question, error);
}

static GBytes *print_module(Session *session, Place place, const PrintRequest *request,
                            GError **error) {
  return print_into(session, place, request, 0, error);
}

static GBytes *print_earlier(Session *session, Place place, int later G_GNUC_UNUSED,
                             const PrintRequest *request, GError **error) {
  return print_module(session, place, request, error);
}

static GBytes *print_failed(Session *session, const PrintRequest *request, GError **error) {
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

static bool find(Session *session, Place place, const FindRequest *request, Reply *reply,
                 GError **error) {
  const Census *census = engine_census(session->engine, place.plan, place.step, error);
  if (!census || !counts_matching(census->ops, request->glob))
    return census;
  return engine_ask(session->engine, &QUESTION(find, place.plan, place.step, request), reply,
                    error);
}

static bool count_both(Session *session, const Place places[2], Census *counts[2], GError **error) {
  for (int i = !places[0].plan; i < 2; i++) {
    counts[i] = engine_census_copy(session->engine, places[i].plan, places[i].step, error);
    if (!counts[i])
      return false;
  }
  return true;
}

static Plan *go_on_from(Session *session G_GNUC_UNUSED, Place place, Span text) {
  const Plan *old = place.plan;
  g_autoptr(Source) source = source_derive(old->source, "<edit>", text, old->steps, place.step);
  g_autoptr(Plan) later = plan_splice(old, 1, place.step, NULL);
  return plan_new(source, later->anchor, later->steps);
}

const StepProvider computed_provider = {
    .load_command = "load",
    .open = open_source,
    .list = list,
    .last_computed = last_computed,
    .reach = reach,
    .print_into = print_into,
    .print_module = print_module,
    .print_earlier = print_earlier,
    .print_failed = print_failed,
    .find = find,
    .count_both = count_both,
    .go_on_from = go_on_from,
};
