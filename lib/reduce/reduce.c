#include "lib/reduce/reduce.h"

#include "lib/engine/batch.h"
#include "lib/lower/rules.h"
#include "lib/protocol/kinds.h"
#include "lib/reduce/judge.h"
#include "lib/reduce/shrink_numbers.h"
#include "lib/session/place.h"
#include "lib/session/steps.h"
#include "lib/support/interrupt.h"
#include "lib/support/json.h"

/// The budget is the time of so many of the slowest tries, but no less than so many seconds.
enum { BUDGET_TRIES = 30, LEAST_BUDGET = 30 };
/// One op of a model is a good case already.
enum { CUT_OUT_BUDGET = 15 };

typedef struct {
  Session *session;
  Reduction *best;
  Span text; // The best source, as printed.
  GBytes *printed;
  Judge judge;
  double deadline;
} Reducer;

void reduction_clear(Reduction *reduction) {
  g_clear_pointer(&reduction->plan, plan_unref);
  g_clear_error(&reduction->failure);
}

static bool may_go_on(const Reducer *reducer) {
  reducer->best->is_out_of_time = clock_seconds() > reducer->deadline;
  return !reducer->best->is_out_of_time && !interrupt_requested();
}

/// Takes `failure`. The steps after the one that it names are of no use.
static void set_best(Reduction *best, const Plan *plan, GError *failure) {
  plan_replace(&best->plan,
               plan_truncate(plan, failure_detail(failure)->step ?: plan_length(plan)));
  g_clear_error(&best->failure);
  best->failure = failure;
}

/// Makes `plan`, whose reference it takes, the best if it fails as the best does.
static bool try_plan(Reducer *reducer, Plan *plan) {
  g_autoptr(Plan) owned = plan;
  reducer->best->tries++;
  GError *failure = judge_plan(&reducer->judge, owned, reducer->best->failure);
  if (failure)
    set_best(reducer->best, owned, failure);
  return failure;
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
  if (plan_length(*plan) <= 1 || !may_go_on(reducer) ||
      try_plan(reducer, plan_splice(*plan, 1, plan_length(*plan) - 1, NULL)))
    return;
  // A command does not say which step is at fault, so that one could end up in the source.
  bool last_is_guilty = reducer->judge.goal != KEEP_FAILED_COMMAND;
  g_autoptr(GBytes) input = last_is_guilty ? print_step(reducer, plan_length(*plan) - 1) : NULL;
  if (input &&
      try_plan(reducer, plan_with_text(*plan, span_of_bytes(input), plan_length(*plan) - 1)))
    return;
  for (int number = plan_length(*plan) - last_is_guilty; number > 0 && may_go_on(reducer); number--)
    if (number <= plan_length(*plan) - last_is_guilty && plan_length(*plan) > 1)
      try_plan(reducer, plan_splice(*plan, number, 1, NULL));
}

static void expand_failing_step(Reducer *reducer) {
  const Plan *plan = reducer->best->plan;
  if (!plan_length(plan))
    return;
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
  if (judge_is_promising(&reducer->judge, reducer->best->failure, failure) &&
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

/// Whether other numbers or attributes in `text` leave the source as consistent as it was. MLIR's
/// verifiers check shapes and `check` runs the source, but a project's op may take any on trust.
static bool keeps_shapes_consistent(const Reducer *reducer, Span text) {
  const Plan *plan = reducer->best->plan;
  const Backend *upstream = plan_backend(plan)->executor;
  if (!upstream || reducer->judge.goal == KEEP_MISCOMPILE)
    return true;
  g_autoptr(GError) failure = NULL;
  const Census *census = engine_census(reducer->session->engine, plan, 0, &failure);
  g_autoptr(json_t) ops = census ? ops_foreign_to(upstream, census) : NULL;
  return census && !numbers_change_shapes_of(ops, reducer->text, text);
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
  const CheckOrder *order = &reducer->judge.order;
  const char *entry = reducer->judge.goal == KEEP_FAILED_STEP ? NULL : order->function ?: "main";
  for (int i = 0; i < count; i++) {
    requests[i] =
        (MutateRequest){slice, mutation, MAX(*end - (i + 1) * size, 0), *end - i * size, entry};
    questions[i] = QUESTION(mutate, plan, 0, &requests[i]);
    questions[i].time_limit = reducer->judge.time_limit;
  }
  g_autoptr(GError) failure = NULL;
  engine_ask_all(engine, questions, count, on_mutant, &(Batch){reducer, texts}, &failure);
  bool shrunk = false;
  for (int i = 0; i < count; i++) {
    *end -= shrunk ? 0 : size;
    if (!shrunk && texts[i] && may_go_on(reducer) &&
        (mutation != MUTATE_ATTRIBUTES ||
         keeps_shapes_consistent(reducer, span_of_bytes(texts[i]))) &&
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
  for (int size = G_MAXINT; size > 1 && may_go_on(reducer);) {
    int count = count_targets(reducer, mutation);
    size = size == G_MAXINT ? count : (MIN(size, count) + 1) / 2;
    for (int end = count; end > 0 && may_go_on(reducer);)
      shrunk |= try_chunks(reducer, mutation, size, &end);
  }
  return shrunk;
}

/// Takes the text from the best plan. It stays as it is if that cannot be printed, as after Ctrl-C.
static void reprint(Reducer *reducer) {
  GBytes *printed = print_step(reducer, 0);
  if (printed)
    set_text(reducer, printed);
}

static bool try_texts(Reducer *reducer, NumbersEdit edit, const GPtrArray *texts) {
  EACH (const GString, text, texts) {
    if (!may_go_on(reducer))
      break;
    if (edit != NUMBERS_SPLAT && !keeps_shapes_consistent(reducer, span_of_string(text)))
      continue;
    bool shrunk = try_plan(reducer, plan_with_text(reducer->best->plan, span_of_string(text), 0));
    engine_tidy(reducer->session->engine);
    if (shrunk) {
      set_text(reducer, span_to_bytes(span_of_string(text)));
      return true;
    }
  }
  return false;
}

static bool shrink_numbers(Reducer *reducer) {
  bool shrunk = false;
  for (NumbersEdit edit = 0; edit < NUMBERS_EDIT_COUNT; edit++)
    for (int index = 0; may_go_on(reducer);) {
      g_autoptr(GPtrArray) texts = numbers_edit(reducer->text, edit, index);
      if (!texts)
        break;
      if (try_texts(reducer, edit, texts))
        shrunk = true;
      else
        index++;
    }
  return shrunk;
}

/// Rounds the mutations until each has had a turn since the last one that helped.
static bool shrink_ops(Reducer *reducer) {
  int turn = 0;
  for (int idle = 0; idle < MUTATION_COUNT && may_go_on(reducer); turn++)
    idle = shrink_by(reducer, turn % MUTATION_COUNT) ? 0 : idle + 1;
  return turn > MUTATION_COUNT;
}

static void shrink(Reducer *reducer) {
  shrink_pipeline(reducer);
  expand_failing_step(reducer);
  reprint(reducer);
  if (reducer->judge.is_cut_out && shrink_numbers(reducer)) // Its tries are slow for its sizes.
    reprint(reducer);
  shrink_ops(reducer);
  while (shrink_numbers(reducer)) {
    reprint(reducer);
    if (!shrink_ops(reducer))
      break;
  }
  shrink_pipeline(reducer);
}

/// Each try that hangs costs its whole limit, so half of the budget goes to a short limit first.
/// What that leaves is kept only if it hangs by the real limit too, or on Ctrl-C.
static void shrink_hang(Reducer *reducer) {
  Reduction *best = reducer->best;
  Reducer hasty = {reducer->session,
                   &(Reduction){plan_ref(best->plan), g_error_copy(best->failure)},
                   .judge = reducer->judge, .deadline = reducer->deadline - best->budget / 2};
  hasty.judge.time_limit = MIN(hasty.judge.time_limit, plan_backend(best->plan)->patience);
  shrink(&hasty);
  best->tries += hasty.best->tries;
  if (interrupt_requested()) { // Its failure tells by which limit it hangs.
    set_best(best, hasty.best->plan, g_steal_pointer(&hasty.best->failure));
    best->lines = hasty.best->lines ?: best->lines;
  }
  bool holds = !interrupt_requested() && try_plan(reducer, plan_ref(hasty.best->plan));
  if (!holds || hasty.best->is_out_of_time)
    shrink(reducer);
  reduction_clear(hasty.best);
  g_clear_pointer(&hasty.printed, g_bytes_unref);
}

static void reducer_clear(Reducer *reducer) {
  judge_clear(&reducer->judge);
  g_clear_pointer(&reducer->printed, g_bytes_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reducer, reducer_clear)

bool reduce_search(Session *session, const Plan *given, const char *command, Reduction *reduction,
                   GError **error) {
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "reducing,", 0);
  g_auto(Reducer) reducer = {session, reduction, .judge = {session, command}};
  double started = clock_seconds();
  g_autoptr(Plan) plan = plan_ref(given);
  GError *failure = judge_begin(&reducer.judge, &plan, error);
  if (!failure)
    return false;
  set_best(reduction, plan, failure);
  GBytes *printed = place_print(session, (Place){plan, 0}, NULL, error);
  if (!printed) {
    failure_advise(error, "`reduce` has to print the source, and nothing was changed");
    return false;
  }
  set_text(&reducer, printed);
  double slowest = MAX(reducer.judge.time_limit, clock_seconds() - started);
  if (reduction->budget <= 0)
    reduction->budget =
        reducer.judge.is_cut_out ? CUT_OUT_BUDGET : MAX(LEAST_BUDGET, BUDGET_TRIES * slowest);
  reducer.deadline = clock_seconds() + reduction->budget;
  if (failure_kind(failure) == FAILURE_TIMEOUT)
    shrink_hang(&reducer);
  else
    shrink(&reducer);
  reprint(&reducer);
  if (reducer.judge.is_cut_out)
    g_clear_pointer(&session->last_check, record_free);
  return true;
}
