#include "lib/lower/descent.h"

#include "lib/lower/rules.h"
#include "lib/lower/stages.h"
#include "lib/lower/trial.h"
#include "lib/support/json.h"
#include "lib/support/regex.h"

enum { DESCENT_LIMIT = 80, FULL_SEARCH_LIMIT = 3, MANY_OWN_PASSES = 300 };

void descent_free(Descent *descent) {
  plan_unref(descent->plan);
  record_free(descent->census);
  leftovers_clear(&descent->above);
  g_ptr_array_unref(descent->choices);
  g_hash_table_unref(descent->seen);
  json_decref(descent->idle);
  g_free(descent->obstacle);
  g_free(descent);
}

static char *census_key(const Census *census) {
  return leftovers_key(&(Leftovers){.ops = census->ops, .features = census->features});
}

static bool was_idle_on(const Descent *descent, const char *rule, const Leftovers *triggers) {
  g_autofree char *key = json_object_get(descent->idle, rule) ? leftovers_key(triggers) : NULL;
  return key && strcmp(key, json_get_string(descent->idle, rule)) == 0;
}

static void note_idle(Descent *descent, const char *rule, const Leftovers *triggers) {
  g_autofree char *key = leftovers_key(triggers);
  json_object_set_new(descent->idle, rule, json_string(key));
}

static void move_to(const Search *search, Descent *descent, const Plan *plan,
                    const Census *census) {
  plan_replace(&descent->plan, plan_ref(plan));
  record_free(descent->census);
  leftovers_clear(&descent->above);
  descent->census = record_copy(Census_type(), census);
  descent->above = search->options.only_foreign
                       ? (Leftovers){.ops = ops_foreign_to(plan_backend(plan)->executor, census)}
                       : above_target(census, search->options.target);
  if (search->options.only_buffers && !census->features.count[FEATURE_TENSOR]) {
    leftovers_clear(&descent->above);
    descent->above = (Leftovers){.ops = json_object()};
  }
  g_hash_table_add(descent->seen, census_key(census));
}

static bool has_chosen(const Descent *descent, const char *choice) {
  return g_ptr_array_find_with_equal_func(descent->choices, choice, g_str_equal, NULL);
}

static bool is_new(const Descent *descent, const Census *census) {
  g_autofree char *key = census_key(census);
  return !g_hash_table_contains(descent->seen, key);
}

static void note_obstacle(Search *search, Descent *descent, const char *choice, GError **failure) {
  const char *cause = failure_detail(*failure)->cause;
  if (failure_kind(*failure) == FAILURE_INTERRUPTED || failure_kind(*failure) == FAILURE_IO)
    search->error = g_steal_pointer(failure);
  else if (failure_kind(*failure) == FAILURE_TIMEOUT || failure_kind(*failure) == FAILURE_MEMORY)
    g_hash_table_add(search->too_dear, g_strdup(choice));
  // That a module has no schedule is no news.
  if (!*failure || descent->obstacle || strstr(cause, "with name: __transform_main"))
    return;
  const char *pass = failure_detail(*failure)->pass;
  descent->obstacle = g_strdup_printf("%s: %s", *pass && strchr(choice, ',') ? pass : choice,
                                      *cause ? cause : (*failure)->message);
}

static bool is_progress(const Descent *descent, const Census *census, const char *choice,
                        const Leftovers *triggers) {
  if (triggers)
    return leftovers_removed(triggers, census) && is_new(descent, census);
  // A change that leaves the counts as they were, such as refining types, is worth making once.
  return census->changed && (is_new(descent, census) || !has_chosen(descent, choice));
}

/// A conversion to SPIR-V puts a type that the device has in the place of any that it lacks.
static bool keeps_types(Search *search, const Plan *plan, const char *choice) {
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  if (!strstr(choice, "-to-spirv") || !plan_can(plan, CAN_USE_DIALECTS) ||
      engine_ask(search->engine, &QUESTION(check_spirv_types, plan, plan_length(plan), NULL),
                 &reply, &failure))
    return true;
  // Only the first descent is the one that a failure speaks of.
  if (!search->banned || failure_kind(failure) != FAILURE_UNSUPPORTED)
    search->error = g_steal_pointer(&failure);
  return false;
}

static Plan *with_steps(const Descent *descent, const GPtrArray *steps) {
  return steps && steps->len ? plan_splice(descent->plan, plan_length(descent->plan) + 1, 0, steps)
                             : NULL;
}

/// Moves on to a longer plan if it removes some of `triggers`, or with null changes anything.
static bool advance(Search *search, Descent *descent, const Plan *plan, const char *choice,
                    const Leftovers *triggers) {
  if (!keeps_types(search, descent->plan, choice))
    return false;
  g_autoptr(GError) failure = NULL;
  engine_report_progress(search->engine, "after %u step%s:", descent->choices->len,
                         PLURAL(descent->choices->len));
  g_auto(QuietScope) limit = engine_begin_quiet(
      search->engine, "",
      WANTED_STEP_FACTOR * trial_time_limit(search->engine, plan, descent->census));
  const Census *census = engine_census(search->engine, plan, plan_length(plan), &failure);
  if (!census)
    note_obstacle(search, descent, choice, &failure);
  if (!census || !is_progress(descent, census, choice, triggers))
    return false;
  g_ptr_array_add(descent->choices, g_strdup(choice));
  move_to(search, descent, plan, census);
  return true;
}

static bool may_choose(const Search *search, const char *choice) {
  return g_strcmp0(choice, search->banned) != 0 && !g_hash_table_contains(search->too_dear, choice);
}

static GPtrArray *steps_of_rule(Search *search, const Descent *descent, const Rule *rule) {
  if (!rule->pipeline)
    return schedule_erasing_steps(search->engine, descent->plan);
  GPtrArray *steps = trial_place(descent->plan, rule->pipeline, descent->census);
  if (steps && rule->flags & RULE_PRELOADS)
    g_ptr_array_insert(steps, 0, schedule_preloading_step(MLIRSH_SCHEDULE));
  if (steps && rule->flags & RULE_KERNELS)
    g_ptr_array_insert(steps, 0, schedule_preloading_step(MLIRSH_KERNEL_SCHEDULE));
  return steps;
}

static bool suits_platform(Search *search, const Plan *plan, const Rule *rule) {
  g_auto(Reply) reply = {0};
  if (!(rule->flags & (RULE_VULKAN | RULE_OPENCL)))
    return true;
  if (!plan_can(plan, CAN_USE_DIALECTS))
    return rule->flags & RULE_OPENCL;
  return engine_ask(search->engine, &QUESTION(spirv_platform, plan, plan_length(plan), NULL),
                    &reply, &search->error) &&
         rule->flags & (REPLY(spirv_platform, &reply)->is_vulkan ? RULE_VULKAN : RULE_OPENCL);
}

/// Null if the rule has nothing to run.
static Plan *plan_of_rule(Search *search, const Descent *descent, const Rule *rule) {
  if (!suits_platform(search, descent->plan, rule))
    return NULL;
  if (rule->flags & RULE_FORMULAS)
    return plan_with_formulas(search->engine, descent->plan, rule->pipeline, search->options.target,
                              &search->error);
  g_autoptr(GPtrArray) steps = steps_of_rule(search, descent, rule);
  return with_steps(descent, steps);
}

static bool follow_rule(Search *search, Descent *descent, const Rule *rule) {
  // A descent that may not erase a schedule unread may still do so once it has applied it.
  const char *choice = rule->pipeline
                           ?: has_chosen(descent, "transform-interpreter")
                              ? "erasing the applied schedules"
                              : "erasing the transform schedules";
  if (!rule_serves(rule, search->options.target) || !may_choose(search, choice) ||
      (search->options.cautious && rule->flags & RULE_OPTIMISES) ||
      (!search->options.standalone && rule->flags & RULE_STANDALONE))
    return false;
  g_auto(Leftovers) triggers = rule_triggers(rule, &descent->above);
  g_autofree char *key = g_strdup_printf("%s %d %s", rule->when, rule->feature, choice);
  if (!leftovers_exist(&triggers) || was_idle_on(descent, key, &triggers))
    return false;
  int before = plan_length(descent->plan);
  g_autoptr(Plan) plan = plan_of_rule(search, descent, rule);
  if (!plan ||
      !advance(search, descent, plan, choice, rule->flags & RULE_PREPARES ? NULL : &triggers)) {
    note_idle(descent, key, &triggers);
    return false;
  }
  // What it has left of its ops, it would leave again.
  g_auto(Leftovers) left = rule_triggers(rule, &descent->above);
  note_idle(descent, key, &left);
  for (int added = before + 1; rule->flags & RULE_NEEDED && added <= plan_length(plan); added++)
    g_hash_table_add(search->needed, step_ref(plan_step(plan, added)));
  return true;
}

static bool follow_rules(Search *search, Descent *descent) {
  for (const Rule *rule = lowering_rules; rule->when && !search->error; rule++)
    if (follow_rule(search, descent, rule))
      return true;
  return false;
}

/// The ops of the highest dialect that is left. Casts and features come last.
static Leftovers highest_of(const Leftovers *above) {
  Leftovers highest = {.ops = json_object()};
  const char *name = NULL;
  json_t *count = NULL;
  int top = G_MAXINT;
  json_object_foreach (above->ops, name, count) {
    int level = g_str_has_prefix(name, "builtin.") ? G_MAXINT : dialect_level(name);
    if (level < top)
      json_object_clear(highest.ops);
    if (level <= top)
      json_object_set(highest.ops, name, count);
    top = MIN(top, level);
  }
  if (top == G_MAXINT)
    highest.features = above->features;
  return highest;
}

static bool names_a_dialect(const PassEntry *entry, const json_t *ops) {
  g_autoptr(json_t) dialects = counts_by_dialect(ops);
  const char *name = NULL;
  json_t *count = NULL;
  json_object_foreach (dialects, name, count) {
    g_autofree char *spelt = g_strdelimit(g_strdup(name), "_", '-');
    if (strstr(entry->name, spelt))
      return true;
  }
  return false;
}

/// A pass that is wanted a second time, and grows the IR, is being undone by another.
static bool goes_round(const Descent *descent, const Trial *trial) {
  return trial->census->total >= descent->census->total && has_chosen(descent, trial->pass);
}

/// Beside a tool each try starts a process, so a large project's passes take minutes to try. A user
/// who asks for `lower` waits for that, and one who only wants to execute does not.
static bool is_hurried(const Search *search) {
  int own = 0;
  const GPtrArray *all = catalog_all();
  EACH (const PassEntry, entry, all)
    own += pass_is_users_own(entry);
  return search->options.only_foreign && own >= MANY_OWN_PASSES;
}

static bool is_named_as_lowering(const PassEntry *entry) {
  return regex_matches("conver|lower|legalize|decompose|bufferiz|-to-", entry->name);
}

/// Tries the user's own passes and those named after the highest ops, or with `full` all the
/// others.
static bool try_catalog(Search *search, Descent *descent, bool full) {
  g_auto(Leftovers) highest = highest_of(&descent->above);
  g_autoptr(GPtrArray) trials = trials_new();
  bool hurried = is_hurried(search);
  const GPtrArray *all = catalog_all();
  EACH (const PassEntry, entry, all) {
    if (hurried && (full || !is_named_as_lowering(entry)))
      continue;
    bool own = pass_is_users_own(entry);
    // A project may have hundreds of passes, and beside its tool each try starts a process.
    bool likely =
        names_a_dialect(entry, highest.ops) || (own && plan_can(descent->plan, CAN_USE_DIALECTS));
    if (likely != full &&
        (own || !search->options.cautious || g_str_has_prefix(entry->name, "convert-")) &&
        may_choose(search, entry->name) &&
        !pass_leads_astray(entry->name, descent->census->ops, search->options.target))
      trials_add(trials, descent->plan, entry->name, descent->census);
  }
  if (!trials_run(search->engine, descent->plan, trials, NULL, NULL, &search->error))
    return false;
  const Trial *best = NULL;
  int most = 0;
  EACH (const Trial, trial, trials) {
    int removed = trial->census && is_new(descent, trial->census) && !goes_round(descent, trial)
                      ? leftovers_removed(&highest, trial->census)
                      : 0;
    if (removed > most) {
      most = removed;
      best = trial;
    }
  }
  // A dialect's own bufferization removes none of its ops, but its lowering may need that first.
  EACH (const Trial, trial, trials)
    if (!best && !full && trial->census && trial->census->changed &&
        strstr(trial->pass, "bufferiz") && pass_is_users_own(catalog_find(trial->pass)) &&
        names_a_dialect(catalog_find(trial->pass), highest.ops) &&
        !has_chosen(descent, trial->pass))
      best = trial;
  g_autoptr(Plan) plan = best ? with_steps(descent, best->steps) : NULL;
  return plan && advance(search, descent, plan, best->pass, most ? &highest : NULL);
}

static bool has_unknown_dialect(json_t *highest, const char *target) {
  if (target_has_kernels(target) &&
      counts_matching(highest, "gpu.*") == counts_matching(highest, "*"))
    return false;
  const char *name = json_object_iter_key(json_object_iter(highest));
  return name && !g_str_has_prefix(name, "builtin.") && dialect_level(name) < 0;
}

static bool take_step(Search *search, Descent *descent) {
  // What an unknown dialect lowers to may need every rule, so it goes first.
  g_auto(Leftovers) highest = highest_of(&descent->above);
  if (has_unknown_dialect(highest.ops, search->options.target) &&
      !was_idle_on(descent, "", &highest)) {
    if (try_catalog(search, descent, false))
      return true;
    if (search->error)
      return false;
    note_idle(descent, "", &highest);
  }
  if (follow_rules(search, descent))
    return true;
  // A rule that failed earlier may work now that other ops have gone.
  json_object_clear(descent->idle);
  if (follow_rules(search, descent))
    return true;
  if (search->error || search->banned || engine_has_total_limit(search->engine))
    return false;
  bool small = descent->census->total < 10 * LARGE_MODULE;
  return try_catalog(search, descent, false) ||
         (!search->error && small && search->full_searches++ < FULL_SEARCH_LIMIT &&
          try_catalog(search, descent, true));
}

static bool confirm(Search *search, Descent *descent) {
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  Question question = QUESTION(check_translation, descent->plan, plan_length(descent->plan), NULL);
  if (search->options.only_buffers || !target_links(descent->plan, search->options.target) ||
      engine_ask(search->engine, &question, &reply, &failure))
    return true;
  g_clear_pointer(&descent->obstacle, g_free);
  note_obstacle(search, descent, "translating to LLVM IR", &failure);
  return false;
}

Descent *descend(Search *search, const Plan *plan, const Census *census) {
  Descent *descent = g_new(Descent, 1);
  *descent = (Descent){.choices = g_ptr_array_new_with_free_func(g_free),
                       .idle = json_object(),
                       .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  move_to(search, descent, plan, census);
  while (leftovers_exist(&descent->above) && descent->choices->len < DESCENT_LIMIT &&
         take_step(search, descent))
    continue;
  descent->arrived =
      !search->error && !leftovers_exist(&descent->above) && confirm(search, descent);
  return descent;
}
