#include "lib/session/rewrite_lists.h"

#include "lib/session/provider.h"

enum { REMEMBERED_LISTS = 4 };

static void rewrites_free(Rewrites *rewrites) {
  g_ptr_array_unref(rewrites->all);
  g_clear_error(&rewrites->failure);
  record_free(rewrites->end);
  g_free(rewrites->cycle);
  plan_unref(rewrites->plan);
  g_free(rewrites);
}

void session_release_places(Session *session) {
  g_ptr_array_set_size(session->held_plans, 0);
  if (!session->rewrites)
    return;
  // Only the engine knows when a file that a step read has changed, and only if the step has a
  // result.
  for (guint i = session->rewrites->len; i-- > 0;) {
    const Rewrites *rewrites = session->rewrites->pdata[i];
    StepSurvey survey = {0};
    g_free(plan_survey_step(rewrites->plan, rewrites->step, &survey));
    if (i + REMEMBERED_LISTS < session->rewrites->len ||
        rewrites->plan->source != session->plan->source ||
        (survey.reads_files && !rewrites->versions[1]))
      g_ptr_array_remove_index(session->rewrites, i);
  }
}

static bool is_current(Session *session, const Rewrites *rewrites, const Plan *plan, int step,
                       Place run) {
  return rewrites->step == step && plan_length(plan) == plan_length(rewrites->plan) &&
         plan_common_prefix(plan, rewrites->plan) == plan_length(plan) &&
         rewrites->versions[0] == engine_version(session->engine, run.plan, run.step - 1) &&
         rewrites->versions[1] == engine_version(session->engine, run.plan, run.step);
}

/// A job that died may have left half of a record.
static GPtrArray *read_records(Span bytes) {
  GPtrArray *all = g_ptr_array_new_with_free_func(record_free);
  for (uint64_t length = 0; bytes.length >= sizeof length;) {
    memcpy(&length, bytes.data, sizeof length);
    Rewrite *rewrite =
        length <= bytes.length - sizeof length
            ? record_decode(Rewrite_type(), (Span){bytes.data + sizeof length, length})
            : NULL;
    if (!rewrite)
      break;
    if (all->len && rewrite->number == (int)all->len) { // The same pass, on one more op.
      rewrite->op = rewrite->symbol = rewrite->location = NULL;
      g_ptr_array_set_size(all, (int)all->len - 1);
    }
    g_ptr_array_add(all, rewrite);
    bytes = span_between(bytes.data + sizeof length + length, span_end(bytes));
  }
  return all;
}

static char *describe_cycle(const Rewrites *rewrites) {
  const RewritesEnd *end = rewrites->end;
  // The worker counts records, and a cycle has one for each rewrite.
  int merged = ((const Rewrite *)rewrites->all->pdata[rewrites->all->len - 1])->stop -
               (int)rewrites->all->len;
  rewrites->end->cycle_start = MAX(end->cycle_start - merged, 1);
  GString *text = g_string_new(NULL);
  g_string_printf(text, "from %d.%d on, ", rewrites->step, end->cycle_start);
  for (int i = 0; i < end->cycle_length; i++) {
    const Rewrite *rewrite = rewrites->all->pdata[end->cycle_start - 1 + i];
    g_string_append_printf(text, "%s%s on %s",
                           !i                          ? ""
                           : i + 1 < end->cycle_length ? ", "
                                                       : " and ",
                           rewrite->name, rewrite->op);
  }
  if (!end->cycle_is_exact)
    g_string_append_printf(text, " repeat%s; it was stopped after %u rewrites",
                           end->cycle_length == 1 ? "s" : "", rewrites->all->len);
  else
    g_string_append(text, end->cycle_length == 1 ? " applies for ever, and changes nothing"
                                                 : " undo each other");
  return g_string_free(text, false);
}

const Rewrites *session_rewrites(Session *session, const Plan *plan, int step, GError **error) {
  Place run = {plan, step};
  if (!backend_require(plan_backend(plan), CAN_WATCH_PASSES, "looking inside a step", error) ||
      !place_locate(&run, LOCATE_PASS, error) ||
      !engine_reach(session->engine, run.plan, run.step - 1, error))
    return NULL;
  session->rewrites =
      session->rewrites ?: g_ptr_array_new_with_free_func((GDestroyNotify)rewrites_free);
  EACH (const Rewrites, rewrites, session->rewrites)
    if (is_current(session, rewrites, plan, step, run))
      return rewrites;

  g_autoptr(Slice) slice = slice_new(run.plan, run.step - 1, run.step);
  guint64 version = engine_version(session->engine, run.plan, run.step);
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "counting rewrites,", 0);
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  if (!engine_ask(session->engine,
                  &QUESTION(rewrites, run.plan, run.step - 1,
                            &(RewritesRequest){slice, .may_not_end = !version}),
                  &reply, &failure) &&
      !failure_is_from_pass(failure)) {
    fail_with(error, &failure);
    return NULL;
  }
  Rewrites *rewrites = g_new(Rewrites, 1);
  *rewrites = (Rewrites){read_records(span_of_bytes(reply.text)),
                         g_steal_pointer(&failure),
                         g_steal_pointer(&reply.record),
                         NULL,
                         plan_ref(plan),
                         step,
                         {engine_version(session->engine, run.plan, run.step - 1), version}};
  if (!rewrites->end && quiet.outer_limit) // With more time it may get further.
    rewrites->versions[0] = 0;
  if (rewrites->end && rewrites->end->failure)
    fail_as_recorded(&rewrites->failure, rewrites->end->failure);
  if (rewrites->end && rewrites->end->cycle_length)
    rewrites->cycle = describe_cycle(rewrites);
  g_ptr_array_add(session->rewrites, rewrites);
  return rewrites;
}
