#include "lib/exec/sweep.h"

#include <math.h>

#include "lib/exec/bench.h"
#include "lib/exec/subject.h"
#include "lib/support/interrupt.h"
#include "lib/support/json.h"

enum { EFFORT = 64, FINALIST_LIMIT = 4, LEVEL = 3 };

/// As multiples of the best time: where timing stops early, and what is timed again at the end.
static const double HOPELESS = 2, CLOSE = 1.3;

typedef struct {
  Engine *engine;
  const SweepOrder *order;
  GPtrArray *subjects;    ///< Sampled before the step. When timing, there is exactly one.
  PreparedCall reference; ///< Every variant is timed on its arguments.
  double best;
} Sweeper;

static bool sample_reference(Sweeper *sweeper, const Plan *plan, GError **error) {
  const SweepOrder *order = sweeper->order;
  if (!plan_can(plan, CAN_EXECUTE) && order->glob)
    return true;
  g_auto(QuietScope) quiet = engine_begin_quiet(sweeper->engine, "sampling the reference,", 0);
  g_autoptr(Functions) functions = functions_of(sweeper->engine, plan, error);
  if (!functions)
    return false;
  if (order->glob && !order->call.function) {
    EACH_ITEM (function, functions->all)
      if (function->is_public)
        g_ptr_array_add(sweeper->subjects, subject_new(function->name));
  } else {
    const FunctionInfo *function = functions_choose(functions, order->call.function, error);
    if (!function)
      return false;
    g_ptr_array_add(sweeper->subjects, subject_new(function->name));
  }
  Round round = {sweeper->engine, plan, functions, &order->call, EFFORT};
  if (!subjects_sample(&round, sweeper->subjects, error))
    return false;
  if (order->glob)
    return true;
  const Subject *subject = sweeper->subjects->pdata[0];
  if (!subject->samples)
    return fail(error, FAILURE_UNSUPPORTED, "@%s cannot be executed before step %d: %s",
                subject->name, order->step, subject->problem);
  return call_prepare(sweeper->engine, plan, subject->name, order->call.literals,
                      &sweeper->reference, error);
}

/// Fails if it differs, or cannot be executed though the reference can.
static bool compare(const Sweeper *sweeper, Variant *variant, GError **error) {
  if (!sweeper->subjects->len)
    return true;
  variant->program.functions = functions_of(sweeper->engine, variant->plan, error);
  Round round = {sweeper->engine, variant->plan, variant->program.functions, &sweeper->order->call,
                 EFFORT};
  if (!round.functions || !subjects_compare(&round, sweeper->subjects, error))
    return false;
  bool is_compared = true;
  EACH (const Subject, subject, sweeper->subjects) {
    if (subject->samples && !subject->finding)
      return fail(error, FAILURE_UNSUPPORTED, "@%s cannot be executed: %s", subject->name,
                  subject->problem);
    if (subject->finding && subject->finding->difference) {
      variant->state = "differs";
      Span difference = span_trim(span_of(subject->finding->difference));
      return fail(error, FAILURE_CHECK, "@%s: %.*s", subject->name, SPAN_ARGS(difference));
    }
    is_compared &= subject->finding && subject->finding->compared;
  }
  variant->is_compared = is_compared;
  return true;
}

static void take_timing(Variant *variant, json_t *timing) {
  json_decref(variant->timing);
  variant->timing = json_incref(timing);
  variant->score = json_get_number(timing, "median");
}

static bool time_variant(Sweeper *sweeper, Variant *variant, GError **error) {
  const Subject *subject = sweeper->subjects->pdata[0];
  PreparedCall *program = &variant->program;
  if (!executable_prepare(sweeper->engine, variant->plan, STRINGS(subject->name), LOWER_FREELY,
                          &program->executable, error))
    return false;
  FunctionInfo function = subject_function_now(subject, program->functions);
  const SampleSets *arguments = sweeper->reference.arguments;
  program->call.callee =
      executable_callee(&program->executable, &function, arguments ? arguments->each.at : NULL);
  program->call.level = LEVEL;
  double limit = HOPELESS * sweeper->best;
  g_autoptr(json_t) timings = bench_run(sweeper->engine, program, 1, limit, error);
  if (!timings)
    return false;
  take_timing(variant, json_array_get(timings, 0));
  variant->state = json_get_number(variant->timing, "min") > limit ? "dropped" : "ranked";
  sweeper->best = MIN(sweeper->best, variant->score);
  return true;
}

static bool try_variant(Sweeper *sweeper, Variant *variant, GError **error) {
  const Plan *plan = variant->plan;
  g_autoptr(Census) census = engine_census_copy(sweeper->engine, plan, plan_length(plan), error);
  if (!census || !compare(sweeper, variant, error))
    return false;
  if (!sweeper->order->glob)
    return time_variant(sweeper, variant, error);
  variant->score = counts_matching(census->ops, sweeper->order->glob);
  variant->state = "ranked";
  return true;
}

static void note_failure(Variant *variant, const GError *failure) {
  if (strcmp(variant->state, "differs") != 0)
    variant->state = "failed";
  const char *cause = failure_detail(failure)->cause;
  variant->reason = g_strdup_printf("%.*s%s%s", (int)strcspn(failure->message, "\n"),
                                    failure->message, *cause ? ": " : "", cause);
}

static int by_score(gconstpointer a, gconstpointer b) {
  double left = (*(Variant *const *)a)->score, right = (*(Variant *const *)b)->score;
  return (left > right) - (left < right);
}

/// The machine's speed drifts during a sweep, so the closest variants take turns once more.
static bool time_finalists(const Sweeper *sweeper, GPtrArray *variants, GError **error) {
  PreparedCall programs[FINALIST_LIMIT];
  guint count = 0;
  EACH (const Variant, variant, variants)
    if (variant->timing && variant->score <= CLOSE * sweeper->best && count < FINALIST_LIMIT)
      programs[count++] = variant->program;
  if (count < 2)
    return true;
  g_autoptr(json_t) timings = bench_run(sweeper->engine, programs, count, INFINITY, error);
  for (guint i = 0; i < json_array_size(timings); i++)
    take_timing(variants->pdata[i], json_array_get(timings, i));
  g_ptr_array_sort(variants, by_score);
  return timings;
}

static bool try_all(Sweeper *sweeper, const GPtrArray *variants, GError **error) {
  for (guint i = 0; i < variants->len; i++) {
    Variant *variant = variants->pdata[i];
    g_autofree char *label = g_strdup_printf("%s, %u of %u,", variant->label, i + 1, variants->len);
    g_auto(QuietScope) quiet = engine_begin_quiet(sweeper->engine, label, 0);
    g_autoptr(GError) failure = NULL;
    if (try_variant(sweeper, variant, &failure))
      continue;
    if (failure_kind(failure) == FAILURE_INTERRUPTED)
      return fail_with(error, &failure);
    if (!interrupt_check(error))
      return false;
    note_failure(variant, failure);
  }
  return true;
}

bool sweep_run(Engine *engine, const SweepOrder *order, GPtrArray *variants, GError **error) {
  g_autoptr(GPtrArray) subjects = g_ptr_array_new_with_free_func((GDestroyNotify)subject_free);
  Sweeper sweeper = {engine, order, subjects, .best = INFINITY};
  const Variant *first = variants->pdata[0];
  g_autoptr(Plan) before = plan_truncate(first->plan, order->step - 1);
  bool ok = engine_reach(engine, before, plan_length(before), error) &&
            sample_reference(&sweeper, before, error) && try_all(&sweeper, variants, error);
  g_ptr_array_sort(variants, by_score);
  ok = ok && time_finalists(&sweeper, variants, error);
  prepared_call_clear(&sweeper.reference);
  return ok;
}
