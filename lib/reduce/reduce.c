#include "lib/reduce/reduce.h"

#include "lib/exec/check.h"
#include "lib/lower/trial.h"
#include "lib/pipeline/host.h"
#include "lib/protocol/mutations.h"
#include "lib/session/place.h"
#include "lib/session/steps.h"
#include "lib/support/interrupt.h"
#include "lib/support/json.h"

/// With no `set timeout`, a step that takes this many times a search's usual limit counts as
/// hanging.
enum { HANG_FACTOR = 5 };

typedef struct {
  Session *session;
  Reduction *best;
  Span text; // The best source, as printed.
  GBytes *printed;
  double time_limit;
} Reducer;

void reduction_clear(Reduction *reduction) {
  g_clear_pointer(&reduction->plan, plan_unref);
  g_clear_error(&reduction->failure);
}

/// Messages name operands, sizes and values by number, and those change as the IR shrinks.
static bool same_but_for_numbers(const char *a, const char *b) {
  for (;; a++, b++) {
    a += strspn(a, G_CSET_DIGITS);
    b += strspn(b, G_CSET_DIGITS);
    if (*a != *b || !*a)
      return *a == *b;
  }
}

static bool is_same_failure(const GError *wanted, const GError *got, bool compare_pass) {
  const FailureDetail *a = failure_detail(wanted), *b = got ? failure_detail(got) : NULL;
  return got && failure_kind(wanted) == failure_kind(got) && b->step > 0 &&
         a->signal == b->signal && (!compare_pass || strcmp(a->pass, b->pass) == 0) &&
         same_but_for_numbers(a->cause, b->cause);
}

static bool is_miscompile(const Reducer *reducer) {
  return failure_kind(reducer->best->failure) == FAILURE_CHECK;
}

static GError *failure_of(const Reducer *reducer, const Plan *plan, bool by_check) {
  GError *failure = NULL;
  g_auto(QuietScope) limit = engine_begin_quiet(reducer->session->engine, "", reducer->time_limit);
  if (engine_reach(reducer->session->engine, plan, plan_length(plan), &failure) && by_check)
    json_decref(check_plan(reducer->session->engine, plan, reducer->session->last_check, &failure));
  return failure;
}

/// Makes `plan`, whose reference it takes, the best if it fails as the best does.
static bool try_plan(Reducer *reducer, Plan *plan) {
  g_autoptr(Plan) owned = plan;
  Reduction *best = reducer->best;
  best->tries++;
  g_autoptr(GError) failure = failure_of(reducer, owned, is_miscompile(reducer));
  bool same = is_same_failure(best->failure, failure, true);
  if (same) {
    plan_replace(&best->plan, plan_truncate(owned, failure_detail(failure)->step));
    g_error_free(best->failure);
    best->failure = g_steal_pointer(&failure);
  }
  return same;
}

static Plan *plan_with_text(const Plan *plan, Span text, int steps_dropped) {
  g_autoptr(Source) source =
      source_derive(plan->source, "<reduced>", text, plan->steps, steps_dropped);
  g_autoptr(Plan) rest = plan_splice(plan, 1, steps_dropped, NULL);
  return plan_new(source, plan->anchor, rest->steps);
}

static GBytes *print_step(const Reducer *reducer, int step) {
  g_autoptr(GError) failure = NULL;
  return place_print(reducer->session, (Place){reducer->best->plan, step}, NULL, &failure);
}

/// Leaves only the failing step if it can: by dropping the others, or by starting from their
/// result.
static void shrink_pipeline(Reducer *reducer) {
  Plan **plan = &reducer->best->plan;
  if (plan_length(*plan) == 1 ||
      try_plan(reducer, plan_splice(*plan, 1, plan_length(*plan) - 1, NULL)))
    return;
  g_autoptr(GBytes) input = print_step(reducer, plan_length(*plan) - 1);
  if (input &&
      try_plan(reducer, plan_with_text(*plan, span_of_bytes(input), plan_length(*plan) - 1)))
    return;
  for (int number = plan_length(*plan) - 1; number > 0 && !interrupt_requested(); number--)
    if (number < plan_length(*plan))
      try_plan(reducer, plan_splice(*plan, number, 1, NULL));
}

static void expand_failing_step(Reducer *reducer) {
  const Plan *plan = reducer->best->plan;
  g_autoptr(GError) failure = NULL;
  g_autoptr(GPtrArray) steps =
      session_expand_step(reducer->session, plan, plan_length(plan), &failure);
  if (steps && try_plan(reducer, plan_splice(plan, plan_length(plan), 1, steps)))
    shrink_pipeline(reducer);
}

typedef struct {
  Reducer *reducer;
  GBytes **texts; // Of the mutants that are worth confirming.
} Batch;

static bool is_smaller(Span text, Span than) {
  int lines = span_count_lines(text), other = span_count_lines(than);
  return text.length && (lines < other || (lines == other && text.length < than.length));
}

static bool on_mutant(guint index, Reply *reply, const GError *failure, void *data) {
  const Batch *batch = data;
  Reducer *reducer = batch->reducer;
  reducer->best->tries++;
  if ((is_miscompile(reducer) ? !failure
                              : is_same_failure(reducer->best->failure, failure, false)) &&
      is_smaller(span_of_bytes(reply->text), reducer->text))
    batch->texts[index] = g_steal_pointer(&reply->text);
  return true;
}

static void set_text(Reducer *reducer, GBytes *printed) {
  g_clear_pointer(&reducer->printed, g_bytes_unref);
  reducer->printed = printed;
  reducer->text = span_of_bytes(printed);
  reducer->best->lines = span_count_lines(span_trim(reducer->text));
  engine_report_progress(reducer->session->engine, "%d lines left:", reducer->best->lines);
}

/// Tries the next few chunks of `size` targets before `*end`, side by side, and moves `*end` past
/// those that are done with. A mutant counts only once its printed text has failed in the same way
/// too.
static bool try_chunks(Reducer *reducer, Mutation mutation, int size, int *end) {
  Engine *engine = reducer->session->engine;
  g_autoptr(Plan) plan = plan_ref(reducer->best->plan);
  int count = MIN(settings_parallel_jobs(engine_settings(engine)), (*end + size - 1) / size);
  g_autofree Question *questions = g_new(Question, count);
  g_autofree GBytes **texts = g_new0(GBytes *, count);
  g_autofree MutateRequest *requests = g_new(MutateRequest, count);
  g_autoptr(Slice) slice = slice_new(plan, 0, plan_length(plan));
  slice->one_thread = true;
  const CheckOrder *order = reducer->session->last_check;
  const char *entry = order && order->function ? order->function : "main";
  for (int i = 0; i < count; i++) {
    requests[i] = (MutateRequest){slice, mutation, MAX(*end - (i + 1) * size, 0), *end - i * size,
                                  is_miscompile(reducer) ? entry : NULL};
    questions[i] = QUESTION(mutate, plan, 0, &requests[i]);
    questions[i].time_limit = reducer->time_limit;
  }
  g_autoptr(GError) failure = NULL;
  engine_ask_all(engine, questions, count, on_mutant, &(Batch){reducer, texts}, &failure);
  bool shrunk = false;
  for (int i = 0; i < count; i++) {
    *end -= shrunk ? 0 : size;
    if (!shrunk && texts[i] &&
        (shrunk = try_plan(reducer, plan_with_text(plan, span_of_bytes(texts[i]), 0))))
      set_text(reducer, g_steal_pointer(&texts[i]));
    g_clear_pointer(&texts[i], g_bytes_unref);
  }
  engine_tidy(engine);
  return shrunk;
}

static int count_targets(const Reducer *reducer, Mutation mutation) {
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  Question question = QUESTION(count_targets, reducer->best->plan, 0, &(Targets){mutation});
  return engine_ask(reducer->session->engine, &question, &reply, &failure)
             ? REPLY(count_targets, &reply)->count
             : 0;
}

/// Delta debugging: all targets at once, then halves, quarters and so on.
static bool shrink_by(Reducer *reducer, Mutation mutation) {
  bool shrunk = false;
  for (int size = G_MAXINT; size > 1 && !interrupt_requested();) {
    int count = count_targets(reducer, mutation);
    size = size == G_MAXINT ? count : (MIN(size, count) + 1) / 2;
    for (int end = count; end > 0 && !interrupt_requested();)
      shrunk |= try_chunks(reducer, mutation, size, &end);
  }
  return shrunk;
}

static void shrink(Reducer *reducer) {
  shrink_pipeline(reducer);
  expand_failing_step(reducer);
  set_text(reducer, print_step(reducer, 0));
  // Round the mutations until each has had a turn since the last one that helped.
  for (int turn = 0, idle = 0; idle < MUTATION_COUNT && !interrupt_requested(); turn++)
    idle = shrink_by(reducer, turn % MUTATION_COUNT) ? 0 : idle + 1;
  shrink_pipeline(reducer);
  g_autoptr(GBytes) last = print_step(reducer, 0);
  if (last)
    set_text(reducer, g_steal_pointer(&last));
}

/// How the plan fails now, and how long a try may take.
static bool find_failure(Reducer *reducer, const Plan *plan, GError **error) {
  Session *session = reducer->session;
  const Census *census = engine_census(session->engine, plan, 0, error);
  if (!census)
    return false;
  reducer->time_limit = session->settings.timeout > 0
                            ? session->settings.timeout
                            : HANG_FACTOR * trial_time_limit(session->engine, plan, census);
  g_autoptr(GError) failure = failure_of(reducer, plan, false);
  if (!failure && plan_can(plan, CAN_USE_DIALECTS) && !host_config()->sandboxed)
    failure = failure_of(reducer, plan, true);
  if (!interrupt_check(error))
    return false;
  if (!failure || !failure_detail(failure)->step)
    return fail(error, FAILURE_USAGE,
                "there is nothing to reduce: every step succeeds, and `check` finds no difference");
  reducer->best->plan = plan_truncate(plan, failure_detail(failure)->step);
  reducer->best->failure = g_steal_pointer(&failure);
  return true;
}

bool reduce_search(Session *session, const Plan *plan, Reduction *reduction, GError **error) {
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "reducing,", 0);
  Reducer reducer = {.session = session, .best = reduction};
  if (!find_failure(&reducer, plan, error))
    return false;
  // Each try that hangs costs its whole limit, so a short one is used first. If what that leaves
  // was only slow, the work is done again with the real limit.
  double real_limit = reducer.time_limit;
  if (failure_kind(reduction->failure) == FAILURE_TIMEOUT) {
    g_autoptr(Plan) start = plan_ref(reduction->plan);
    reducer.time_limit = MIN(real_limit, plan_backend(plan)->patience);
    shrink(&reducer);
    reducer.time_limit = real_limit;
    if (!interrupt_requested() && !try_plan(&reducer, plan_ref(reduction->plan)) &&
        !interrupt_requested()) {
      plan_replace(&reduction->plan, g_steal_pointer(&start));
      shrink(&reducer);
    }
  } else {
    shrink(&reducer);
  }
  g_clear_pointer(&reducer.printed, g_bytes_unref);
  return true;
}
