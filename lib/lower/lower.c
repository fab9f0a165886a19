// A descent takes, again and again, the first rule that makes progress; where none does, it tries
// the catalogue. If it still ends above the target, it is repeated with each of its choices banned
// in turn. The engine keeps common prefixes, so a repeat costs only what differs.
#include "lib/lower/lower.h"

#include "lib/lower/clash.h"
#include "lib/lower/rules.h"
#include "lib/lower/schedule.h"
#include "lib/lower/shorten.h"
#include "lib/lower/softmax.h"
#include "lib/lower/trial.h"
#include "lib/support/json.h"

enum { DESCENT_LIMIT = 80, FULL_SEARCH_LIMIT = 3 };

typedef struct {
  Engine *engine;
  LowerOptions options;
  const char *banned; // A choice that this descent may not make.
  int full_searches;
  GHashTable *needed;
  GHashTable *ruinous; // The choices that hung or ate the memory, which are too dear to try again.
  GError *error;       // Only Ctrl-C ends a search.
} Search;

typedef struct {
  Plan *plan;
  Census *census;
  json_t *above;
  GPtrArray *choices;
  GHashTable *seen; // The op counts that it has been through.
  json_t *idle;     // For each rule that did nothing: the triggers that it had.
  char *obstacle;   // The first error that it met.
  bool arrived;
} Descent;

static void descent_free(Descent *descent) {
  plan_unref(descent->plan);
  record_free(descent->census);
  json_decref(descent->above);
  g_ptr_array_unref(descent->choices);
  g_hash_table_unref(descent->seen);
  json_decref(descent->idle);
  g_free(descent->obstacle);
  g_free(descent);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Descent, descent_free)

static char *census_key(const Census *census) {
  g_autoptr(json_t) parts = json_pack("[OO]", census->ops, census->features);
  return json_dumps(parts, JSON_COMPACT | JSON_SORT_KEYS);
}

static void move_to(const Search *search, Descent *descent, const Plan *plan,
                    const Census *census) {
  plan_replace(&descent->plan, plan_ref(plan));
  record_free(descent->census);
  json_decref(descent->above);
  descent->census = record_copy(Census_type(), census);
  descent->above = search->options.only_foreign
                       ? ops_foreign_to(plan_backend(plan)->executor, census)
                       : ops_above_target(census, search->options.target);
  g_hash_table_add(descent->seen, census_key(census));
}

static bool has_chosen(const Descent *descent, const char *choice) {
  return g_ptr_array_find_with_equal_func(descent->choices, choice, g_str_equal, NULL);
}

static bool is_new(const Descent *descent, const Census *census) {
  g_autofree char *key = census_key(census);
  return !g_hash_table_contains(descent->seen, key);
}

/// How many of the ops in `counts` a census no longer has.
static int removed_from(json_t *counts, const Census *census) {
  int removed = 0;
  const char *name = NULL;
  json_t *count = NULL;
  json_object_foreach (counts, name, count) {
    int left = json_get_int(*name == ':' ? census->features : census->ops, name);
    removed += MAX((int)json_integer_value(count) - left, 0);
  }
  return removed;
}

static void note_obstacle(Search *search, Descent *descent, const char *choice, GError **failure) {
  const char *cause = failure_detail(*failure)->cause;
  if (failure_kind(*failure) == FAILURE_INTERRUPTED || failure_kind(*failure) == FAILURE_IO)
    search->error = g_steal_pointer(failure);
  else if (failure_kind(*failure) == FAILURE_TIMEOUT || failure_kind(*failure) == FAILURE_MEMORY)
    g_hash_table_add(search->ruinous, g_strdup(choice));
  if (*failure && !descent->obstacle)
    descent->obstacle = g_strdup_printf("%s: %s", choice, *cause ? cause : (*failure)->message);
}

static bool is_progress(const Descent *descent, const Census *census, const char *choice,
                        json_t *triggers) {
  if (triggers)
    return removed_from(triggers, census) && is_new(descent, census);
  // A change that leaves the counts as they were, such as refining types, is worth making once.
  return census->changed && (is_new(descent, census) || !has_chosen(descent, choice));
}

/// Runs the steps, and keeps them if they remove some of `triggers`, or with null change anything.
static bool advance(Search *search, Descent *descent, const GPtrArray *steps, const char *choice,
                    json_t *triggers) {
  int length = plan_length(descent->plan);
  g_autoptr(Plan) plan = plan_splice(descent->plan, length + 1, 0, steps);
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
  return g_strcmp0(choice, search->banned) != 0 && !g_hash_table_contains(search->ruinous, choice);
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

static bool follow_rule(Search *search, Descent *descent, const Rule *rule) {
  // A descent that may not erase a schedule unread may still do so once it has applied it.
  const char *choice = rule->pipeline
                           ?: has_chosen(descent, "transform-interpreter")
                              ? "erasing the applied schedules"
                              : "erasing the transform schedules";
  if (!rule_serves(rule, search->options.target) || !may_choose(search, choice) ||
      (search->options.cautious && rule->flags & RULE_OPTIMISES))
    return false;
  g_autoptr(json_t) triggers = rule_triggers(rule, descent->above);
  g_autofree char *key = g_strconcat(rule->when, choice, NULL);
  if (!json_object_size(triggers) || json_equal(triggers, json_object_get(descent->idle, key)))
    return false;
  g_autoptr(GPtrArray) steps = steps_of_rule(search, descent, rule);
  if (!steps || !steps->len ||
      !advance(search, descent, steps, choice, rule->flags & RULE_PREPARES ? NULL : triggers)) {
    json_object_set(descent->idle, key, triggers);
    return false;
  }
  // What it has left of its ops, it would leave again.
  json_object_set_new(descent->idle, key, rule_triggers(rule, descent->above));
  EACH (const Step, step, steps)
    if (rule->flags & RULE_NEEDED)
      g_hash_table_add(search->needed, step_ref(step));
  return true;
}

static bool follow_rules(Search *search, Descent *descent) {
  for (const Rule *rule = lowering_rules; rule->when && !search->error; rule++)
    if (follow_rule(search, descent, rule))
      return true;
  return false;
}

/// The ops of the highest dialect that is left. Casts come last.
static json_t *highest_ops(json_t *above) {
  json_t *highest = json_object(), *count = NULL;
  const char *name = NULL;
  int top = G_MAXINT;
  json_object_foreach (above, name, count) {
    int level = *name == ':' || g_str_has_prefix(name, "builtin.") ? G_MAXINT : dialect_level(name);
    if (level < top)
      json_object_clear(highest);
    if (level <= top)
      json_object_set(highest, name, count);
    top = MIN(top, level);
  }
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

/// Tries the user's own passes and those named after the highest ops, or with `full` all the
/// others.
static bool try_catalog(Search *search, Descent *descent, bool full) {
  g_autoptr(json_t) highest = highest_ops(descent->above);
  g_autoptr(GPtrArray) trials = trials_new();
  const GPtrArray *all = catalog_all();
  EACH (const PassEntry, entry, all) {
    bool own = pass_is_users_own(entry);
    // A project may have hundreds of passes, and beside its tool each try starts a process.
    bool likely =
        names_a_dialect(entry, highest) || (own && plan_can(descent->plan, CAN_WATCH_PASSES));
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
                      ? removed_from(highest, trial->census)
                      : 0;
    if (removed > most) {
      most = removed;
      best = trial;
    }
  }
  return best && advance(search, descent, best->steps, best->pass, highest);
}

static bool has_unknown_dialect(json_t *highest, const char *target) {
  if (target_has_kernels(target) &&
      counts_matching(highest, "gpu.*") == counts_matching(highest, "*"))
    return false;
  const char *name = json_object_iter_key(json_object_iter(highest));
  return *name != ':' && !g_str_has_prefix(name, "builtin.") && dialect_level(name) < 0;
}

static bool take_step(Search *search, Descent *descent) {
  // What an unknown dialect lowers to may need every rule, so it goes first.
  g_autoptr(json_t) highest = highest_ops(descent->above);
  if (has_unknown_dialect(highest, search->options.target) &&
      !json_equal(highest, json_object_get(descent->idle, ""))) {
    if (try_catalog(search, descent, false))
      return true;
    json_object_set(descent->idle, "", highest);
  }
  if (follow_rules(search, descent))
    return true;
  // A rule that failed earlier may work now that other ops have gone.
  json_object_clear(descent->idle);
  if (follow_rules(search, descent))
    return true;
  if (search->error || search->banned)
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
  if (!target_links(descent->plan, search->options.target) ||
      engine_ask(search->engine, &question, &reply, &failure))
    return true;
  g_clear_pointer(&descent->obstacle, g_free);
  note_obstacle(search, descent, "translating to LLVM IR", &failure);
  return false;
}

static Descent *descend(Search *search, const Plan *plan, const Census *census) {
  Descent *descent = g_new(Descent, 1);
  *descent = (Descent){.choices = g_ptr_array_new_with_free_func(g_free),
                       .idle = json_object(),
                       .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  move_to(search, descent, plan, census);
  while (json_object_size(descent->above) && descent->choices->len < DESCENT_LIMIT &&
         take_step(search, descent))
    continue;
  descent->arrived =
      !search->error && !json_object_size(descent->above) && confirm(search, descent);
  return descent;
}

static json_t *op_positions(Engine *engine, const Plan *plan, int step, PositionsRequest request) {
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  if (!engine_ask(engine, &QUESTION(op_positions, plan, step, &request), &reply, &failure))
    return NULL;
  return json_incref(REPLY(op_positions, &reply)->ops);
}

/// What a cast converts keeps the location of the op that it came from in the IR at `first`.
static void advise_on_casts(Engine *engine, const Plan *plan, int first, GError **error) {
  enum { SHOWN = 4 };
  g_autoptr(json_t) casts =
      op_positions(engine, plan, plan_length(plan), (PositionsRequest){CAST_OP, true});
  g_autoptr(json_t) originals = op_positions(engine, plan, first, (PositionsRequest){"*"});
  g_autoptr(GString) text = g_string_new(NULL);
  const char *where = NULL;
  json_t *cast = NULL;
  int count = 0;
  json_object_foreach (casts, where, cast)
    if (json_object_get(originals, where) && count++ < SHOWN)
      g_string_append_printf(text, "%s%s at %s", text->len ? ", " : "",
                             json_get_string(originals, where), where);
  if (count)
    failure_advise(error, "in the way is %s%s: a cast that no pass removes is left there",
                   text->str, count > SHOWN ? ", ..." : "");
}

static void explain(Engine *engine, const Descent *descent, int first, const char *target,
                    GError **error) {
  g_autoptr(Plan) added = plan_splice(descent->plan, 1, first, NULL);
  g_autofree char *steps = steps_print(added->steps, NULL);
  g_autoptr(GString) left = g_string_new(NULL);
  g_autoptr(GPtrArray) names = json_keys_by_count(descent->above);
  // A cast only marks the border of what is left, so it is named last of all.
  bool only_casts = json_object_size(descent->above) == 1;
  EACH (const char, name, names)
    if (*name != ':' && left->len < 600 && (only_casts || strcmp(name, CAST_OP) != 0))
      g_string_append_printf(left, "%s%s (%d)", left->len ? ", " : "", name,
                             json_get_int(descent->above, name));
  fail(error, FAILURE_CHECK, "found no way to lower this to %s; nothing was changed", target);
  g_strlcpy(failure_detail(*error)->cause, left->str, sizeof failure_detail(*error)->cause);
  failure_advise(error, "it got this far: %s", *steps ? steps : "no step helps");
  if (left->len && !lacks_kernels(descent->census, target))
    failure_advise(error, "these ops remain: %s", left->str);
  if (only_casts && json_object_get(descent->above, CAST_OP))
    advise_on_casts(engine, descent->plan, first, error);
  if (lacks_kernels(descent->census, target))
    failure_advise(error, "%s is for GPU kernels, and no parallel loop here became one", target);
  if (descent->obstacle)
    failure_advise(error, "the first obstacle was %s", descent->obstacle);
}

static Plan *find_way(Engine *engine, const Plan *plan, LowerOptions options, GError **error) {
  g_autoptr(Census) census = engine_census_copy(engine, plan, plan_length(plan), error);
  if (!census)
    return NULL;
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "lowering,", 0);
  g_autoptr(GHashTable) ruinous = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) needed =
      g_hash_table_new_full(NULL, NULL, (GDestroyNotify)step_unref, NULL);
  Search search = {.engine = engine, .options = options, .needed = needed, .ruinous = ruinous};
  g_autoptr(Descent) first = descend(&search, plan, census);
  g_autoptr(Descent) other = NULL;
  for (guint i = 0;
       !first->arrived && !(other && other->arrived) && !search.error && i < first->choices->len;
       i++) {
    search.banned = first->choices->pdata[i];
    g_clear_pointer(&other, descent_free);
    other = descend(&search, plan, census);
  }
  const Descent *found = first->arrived ? first : other && other->arrived ? other : NULL;
  if (search.error)
    fail_with(error, &search.error);
  else if (!found)
    explain(engine, first, plan_length(plan), options.target, error);
  if (*error)
    return NULL;
  return options.shorten
             ? lower_shorten(engine, found->plan, plan_length(plan), options.target, needed, error)
             : plan_ref(found->plan);
}

/// Lowers a copy in which no definition has a library's name, to see which names the lowering
/// needs.
static bool check_names(Engine *engine, const Plan *plan, LowerOptions options, GError **error) {
  g_autoptr(Renamed) renamed = NULL;
  g_autoptr(Plan) copy = plan_without_clashes(engine, plan, &renamed, error);
  if (!copy || !json_object_size(renamed->names))
    return copy;
  options.shorten = false;
  g_autoptr(Plan) lowered = find_way(engine, copy, options, error);
  g_auto(Reply) reply = {0};
  return lowered &&
         engine_ask(engine, &QUESTION(check_clashes, lowered, plan_length(lowered), renamed),
                    &reply, error);
}

Plan *lower_search(Engine *engine, const Plan *plan, LowerOptions options, GError **error) {
  g_auto(CatalogScope) passes = catalog_begin_scope(plan_backend(plan)->registry);
  bool links = target_links(plan, options.target);
  if (!engine_reach(engine, plan, plan_length(plan), error))
    return NULL;
  g_autoptr(Plan) start =
      is_above_target("linalg.softmax", options.target) && plan_can(plan, CAN_USE_DIALECTS)
          ? softmax_use_tensors(engine, plan, error)
          : plan_ref(plan);
  if (!start || (links && !check_names(engine, start, options, error)))
    return NULL;
  return find_way(engine, start, options, error);
}
