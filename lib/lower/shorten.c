// Dropping the steps of a lowering that it turns out not to need.
#include "lib/engine/batch.h"
#include "lib/lower/rules.h"
#include "lib/lower/stages.h"
#include "lib/lower/trial.h"
#include "lib/support/json.h"

/// Whether a rule that has one of the steps after `number` is called for by an op.
static bool later_step_handles(const Plan *plan, int number, const char *op) {
  g_auto(Leftovers) one = {.ops = json_pack("{si}", op, 1)};
  for (int later = number + 1; later <= plan_length(plan); later++)
    for (const Rule *rule = lowering_rules; rule->when; rule++) {
      if (!rule->pipeline || !g_str_has_prefix(rule->pipeline, plan_step(plan, later)->name))
        continue;
      g_auto(Leftovers) triggers = rule_triggers(rule, &one);
      if (leftovers_exist(&triggers))
        return true;
    }
  return false;
}

/// On a large module a try is dear, so it is spared for a step that alone can remove a dialect's
/// ops.
static bool worth_trying(Engine *engine, const Plan *plan, int number) {
  if (engine_census(engine, plan, plan_length(plan), NULL)->total < 4 * LARGE_MODULE)
    return true;
  const json_t *before = engine_census(engine, plan, number - 1, NULL)->ops;
  const json_t *after = engine_census(engine, plan, number, NULL)->ops;
  json_t *count = NULL;
  const char *op = NULL;
  json_object_foreach ((json_t *)before, op, count) {
    bool is_view = g_strv_contains(
        STRINGS("memref.subview", "memref.expand_shape", "memref.collapse_shape"), op);
    if (!json_object_get(after, op) &&
        (is_view || !later_step_handles(plan, number, op) || g_str_has_prefix(op, "tosa.")))
      return false;
  }
  return true;
}

typedef struct {
  const char *target;
  bool *works;
} Answers;

static bool note_answer(guint index, Reply *reply, const GError *failure, void *data) {
  const Answers *answers = data;
  answers->works[index] = !failure && is_lowered_to(REPLY(try_steps, reply), answers->target);
  return true;
}

/// Keeps in `candidates` only the steps that the plan can do without, each taken alone.
static bool keep_droppable(Engine *engine, const Plan *plan, const char *target, GArray *candidates,
                           GError **error) {
  g_autoptr(GPtrArray) slices = g_ptr_array_new_with_free_func(record_free);
  g_autofree TryRequest *requests = g_new(TryRequest, candidates->len);
  g_autofree Question *questions = g_new(Question, candidates->len);
  g_autofree bool *works = g_new0(bool, candidates->len);
  for (guint i = 0; i < candidates->len; i++) {
    int number = g_array_index(candidates, int, i);
    g_autoptr(Plan) without = plan_splice(plan, number, 1, NULL);
    Slice *slice = slice_new(without, number - 1, plan_length(without));
    slice->one_thread = true;
    g_ptr_array_add(slices, slice);
    requests[i] = (TryRequest){slice, .must_translate = target_links(plan, target)};
    questions[i] = QUESTION(try_steps, plan, number - 1, &requests[i]);
    questions[i].time_limit =
        WANTED_STEP_FACTOR *
        trial_time_limit(engine, plan, engine_census(engine, plan, plan_length(plan), NULL));
  }
  if (!engine_ask_all(engine, questions, candidates->len, note_answer, &(Answers){target, works},
                      error))
    return false;
  for (guint i = candidates->len; i-- > 0;)
    if (!works[i])
      g_array_remove_index(candidates, i);
  return true;
}

Plan *lower_shorten(Engine *engine, const Plan *plan, int first, const char *target,
                    GHashTable *needed, GError **error) {
  g_autoptr(Plan) shortest = plan_ref(plan);
  g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(int));
  // The last step is what brought the IR to the target, so it stays.
  for (int number = first + 1; number < plan_length(plan); number++)
    if (!g_hash_table_contains(needed, plan_step(plan, number)) &&
        worth_trying(engine, plan, number))
      g_array_append_val(candidates, number);
  // Going from the end keeps the numbers of the others, and the checkpoints before them.
  while (candidates->len) {
    engine_report_progress(engine, "shortening:");
    if (!keep_droppable(engine, shortest, target, candidates, error))
      return NULL;
    if (!candidates->len)
      break;
    plan_replace(
        &shortest,
        plan_splice(shortest, g_array_index(candidates, int, candidates->len - 1), 1, NULL));
    g_array_set_size(candidates, candidates->len - 1);
  }
  // With a step gone, those at the end may have nothing left to do.
  while (plan_length(shortest) < plan_length(plan) && plan_length(shortest) > first + 1) {
    const Census *census = engine_census(engine, shortest, plan_length(shortest) - 1, error);
    if (!census || !is_lowered_to(census, target))
      return census ? g_steal_pointer(&shortest) : NULL;
    plan_replace(&shortest, plan_truncate(shortest, plan_length(shortest) - 1));
  }
  return g_steal_pointer(&shortest);
}
