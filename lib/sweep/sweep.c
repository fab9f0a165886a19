// Variants are tried in groups. A group runs its steps, is lowered and is compiled side by side.
// Then, while nothing else runs, it races against the leaders of the groups before.
#include "lib/sweep/sweep.h"

#include <math.h>

#include "lib/exec/bench.h"
#include "lib/lower/rules.h"
#include "lib/protocol/counts.h"
#include "lib/support/interrupt.h"
#include "lib/sweep/reference.h"

enum { GROUP_SIZE = 8, LEADER_LIMIT = 3, LEVEL = 3 };

typedef struct {
  Engine *engine;
  Reference reference;
  GHashTable *models; ///< The Executable of an earlier variant, by the kinds of op that it had.
  GPtrArray *runners; ///< The leaders, and then the present group's.
} Sweeper;

static Variant *variant_of(const Runner *runner) {
  return (Variant *)((char *)runner->program - offsetof(Variant, program));
}

static void note_failure(Variant *variant, const GError *failure) {
  if (interrupt_requested())
    return;
  variant->state = variant->state == VARIANT_DIFFERS ? VARIANT_DIFFERS : VARIANT_FAILED;
  variant->score = INFINITY;
  // Any other failure has its cause in its first line.
  const char *cause = failure_kind(failure) == FAILURE_CHECK ? failure_detail(failure)->cause : "";
  variant->reason = g_strdup_printf("%.*s%s%s", (int)strcspn(failure->message, "\n"),
                                    failure->message, *cause ? ": " : "", cause);
}

/// Does something with each variant of a group, and takes out those for which it fails.
static bool with_each(Sweeper *sweeper, GPtrArray *group,
                      bool (*action)(Sweeper *, Variant *, GError **), GError **error) {
  for (guint i = 0; i < group->len;) {
    Variant *variant = group->pdata[i];
    g_autoptr(GError) failure = NULL;
    engine_report_progress(sweeper->engine, "%s", variant->label);
    if (action(sweeper, variant, &failure)) {
      i++;
    } else {
      note_failure(variant, failure);
      g_ptr_array_remove_index(group, i);
    }
    if (!interrupt_check(error))
      return false;
  }
  return true;
}

/// Runs each variant's plan, or its lowering. One whose own plan fails is taken out.
static bool reach_all(const Sweeper *sweeper, GPtrArray *group, bool lowered, GError **error) {
  g_autoptr(GPtrArray) plans = g_ptr_array_new();
  EACH (const Variant, variant, group)
    g_ptr_array_add(plans, lowered ? variant->program.executable.lowered : variant->plan);
  GError *failures[GROUP_SIZE] = {0};
  bool ok = engine_reach_all(sweeper->engine, plans, failures, error);
  for (guint i = group->len; i-- > 0; g_clear_error(&failures[i]))
    if (failures[i] && !lowered)
      note_failure(g_ptr_array_steal_index(group, i), failures[i]);
  return ok;
}

static const Census *census_of(const Sweeper *sweeper, const Plan *plan, GError **error) {
  return engine_census(sweeper->engine, plan, plan_length(plan), error);
}

static bool count_ops(Sweeper *sweeper, Variant *variant, GError **error) {
  if (!reference_judge(&sweeper->reference, variant, error))
    return false;
  const Census *census = census_of(sweeper, variant->plan, error);
  if (!census)
    return false;
  variant->score = counts_matching(census->ops, sweeper->reference.order->glob);
  variant->state = VARIANT_RANKED;
  return true;
}

static const Subject *subject_of(const Sweeper *sweeper) {
  return sweeper->reference.subjects->pdata[0];
}

static bool search_lowering(const Sweeper *sweeper, Variant *variant, GError **error) {
  executable_clear(&variant->program.executable);
  return executable_prepare(sweeper->engine, variant->plan, STRINGS(subject_of(sweeper)->name),
                            LOWER_FREELY, &variant->program.executable, error);
}

static char *kinds_of_op(const Census *census) {
  g_auto(Leftovers) kinds = {.ops = json_object()};
  const char *name = NULL;
  json_t *count = NULL;
  json_object_foreach (census->ops, name, count)
    json_object_set(kinds.ops, name, json_true());
  for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
    kinds.features.count[feature] = census->features.count[feature] > 0;
  return leftovers_key(&kinds);
}

/// A search is one step after another, so only the first variant of its kind has one.
static bool choose_lowering(Sweeper *sweeper, Variant *variant, GError **error) {
  PreparedCall *program = &variant->program;
  program->functions = functions_of(sweeper->engine, variant->plan, error);
  if (!program->functions ||
      !functions_choose(program->functions, subject_of(sweeper)->name, error))
    return false;
  const Census *census = census_of(sweeper, variant->plan, error);
  if (!census)
    return false;
  g_autofree char *kinds = kinds_of_op(census);
  const Executable *model = g_hash_table_lookup(sweeper->models, kinds);
  if (model && executable_imitate(model, variant->plan, &program->executable))
    return true;
  if (!search_lowering(sweeper, variant, error))
    return false;
  g_hash_table_insert(sweeper->models, g_steal_pointer(&kinds), &program->executable);
  return true;
}

static bool add_runner(Sweeper *sweeper, Variant *variant, GError **error) {
  PreparedCall *program = &variant->program;
  g_autoptr(GError) failure = NULL;
  const Census *census = census_of(sweeper, program->executable.lowered, &failure);
  if ((!census || !is_lowered_to(census, "llvm")) && !search_lowering(sweeper, variant, error))
    return false;
  const Reference *reference = &sweeper->reference;
  FunctionInfo function = *functions_find(program->functions, subject_of(sweeper)->name);
  function.hints = reference->call.call.callee.function.hints;
  program->call = (Call){
      executable_callee(&program->executable, &function, reference->call.call.callee.samples),
      LEVEL,
      functions_alike(&reference->call.call.callee.function, &function) ? reference->expected
                                                                        : NULL};
  g_ptr_array_add(sweeper->runners, runner_new(program));
  return true;
}

static int by_median(gconstpointer a, gconstpointer b) {
  double left = runner_median(*(Runner *const *)a), right = runner_median(*(Runner *const *)b);
  return (left > right) - (left < right);
}

/// Gives the variants what their runners have found, and keeps only the leaders running.
static void take_timings(GPtrArray *runners) {
  EACH (Runner, runner, runners) {
    Variant *variant = variant_of(runner);
    if (runner->failure && failure_kind(runner->failure) == FAILURE_INTERRUPTED)
      g_clear_error(&runner->failure);
    if (runner->failure) {
      note_failure(variant, runner->failure);
    } else if (runner->samples->len) {
      variant->timing = runner_timing(runner);
      variant->score = runner_median(runner);
      variant->state = runner->is_dropped ? VARIANT_DROPPED : VARIANT_RANKED;
    }
  }
  g_ptr_array_sort(runners, by_median);
  for (guint i = runners->len; i-- > 0;)
    if (i >= LEADER_LIMIT || variant_of(runners->pdata[i])->state != VARIANT_RANKED)
      g_ptr_array_remove_index(runners, i);
}

static bool time_group(Sweeper *sweeper, GPtrArray *group, GError **error) {
  guint leaders = sweeper->runners->len;
  if (!with_each(sweeper, group, choose_lowering, error) ||
      !reach_all(sweeper, group, true, error) || !with_each(sweeper, group, add_runner, error))
    return false;
  g_autoptr(GPtrArray) fresh = g_ptr_array_new();
  for (guint i = leaders; i < sweeper->runners->len; i++)
    g_ptr_array_add(fresh, sweeper->runners->pdata[i]);
  engine_report_progress(sweeper->engine, "compiling");
  if (!runners_compile(sweeper->engine, fresh, error))
    return false;
  EACH (Runner, runner, fresh) {
    variant_of(runner)->is_compared = runner->agrees;
    g_autoptr(GError) verdict = NULL;
    if (!runner->agrees && !reference_judge(&sweeper->reference, variant_of(runner), &verdict)) {
      g_clear_error(&runner->failure);
      runner->failure = g_steal_pointer(&verdict);
    }
  }
  bool ok = interrupt_check(error) && runners_race(sweeper->engine, sweeper->runners, error);
  take_timings(sweeper->runners);
  return ok;
}

static bool try_all(Sweeper *sweeper, const GPtrArray *variants, GError **error) {
  for (guint first = 0, end; first < variants->len; first = end) {
    end = MIN(first + GROUP_SIZE, variants->len);
    g_autoptr(GPtrArray) group = g_ptr_array_new();
    for (guint i = first; i < end; i++)
      g_ptr_array_add(group, variants->pdata[i]);
    g_autofree char *label = g_strdup_printf("%u to %u of %u,", first + 1, end, variants->len);
    g_auto(QuietScope) quiet = engine_begin_quiet(sweeper->engine, label, 0);
    if (!reach_all(sweeper, group, false, error) ||
        !(sweeper->reference.order->glob ? with_each(sweeper, group, count_ops, error)
                                         : time_group(sweeper, group, error)))
      return false;
  }
  return true;
}

static int by_score(gconstpointer a, gconstpointer b) {
  double left = (*(Variant *const *)a)->score, right = (*(Variant *const *)b)->score;
  return (left > right) - (left < right);
}

bool sweep_run(Engine *engine, const SweepOrder *order, GPtrArray *variants, GError **error) {
  g_autoptr(GHashTable) models = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GPtrArray) runners = g_ptr_array_new_with_free_func((GDestroyNotify)runner_free);
  Sweeper sweeper = {engine, .models = models, .runners = runners};
  const Variant *first = variants->pdata[0];
  bool ok = reference_init(&sweeper.reference, engine, order, first->plan, error) &&
            try_all(&sweeper, variants, error);
  g_ptr_array_sort(variants, by_score);
  reference_clear(&sweeper.reference);
  return ok;
}
