#include "lib/lower/suggest.h"

#include "lib/lower/rules.h"
#include "lib/support/json.h"

static const double HOLD_BACK_SECONDS = 1, REMOVER_SECONDS = 3;
enum { SLOW_MODULE = 500 };

/// Many passes fold and drop dead ops on the side; these are the ones that are meant to.
static const char *const clean_ups[] = {"canonicalize", "cse", "symbol-dce", "inline", NULL};
/// These change no op, and take long on a large module or on its constants.
static const char *const reporters[] = {"view-op-graph", "print-ir", "print-op-stats",
                                        "snapshot-op-locations", NULL};

/// Kinds of result, the most useful first.
typedef enum { NEXT_LOWERING, CLEAN_UP, LOWERING, REWRITE, SAME_COUNTS, ON_THE_SIDE, ASTRAY } Use;

typedef struct {
  const Census *census;
  const char *glob;
  const char *next; // The pass that `lower` would try first.
  GPtrArray *held;
  json_t *effects;  // How many passes have had each effect on the op counts.
  json_t *reported; // The same for those that were passed on, and are not minor.
  double deadline;
  void (*found)(const Suggestion *, void *);
  void *data;
  const GPtrArray *trials;
  guint leading; // These first trials are shown as soon as all are done; 0 once they are.
} Suggester;

static int removed(const Suggester *suggester, const Trial *trial) {
  const char *glob = suggester->glob ?: "*";
  return counts_matching(suggester->census->ops, glob) - counts_matching(trial->census->ops, glob);
}

static char *effect_key(const Trial *trial) {
  return json_dumps(trial->census->ops, JSON_SORT_KEYS);
}

static Use use_of(const Suggester *suggester, const Trial *trial) {
  const json_t *before = suggester->census->ops;
  g_autoptr(json_t) ops = counts_difference(before, trial->census->ops);
  g_autoptr(json_t) old_dialects = counts_by_dialect(before);
  g_autoptr(json_t) new_dialects = counts_by_dialect(trial->census->ops);
  bool brings_dialect = false;
  const char *name = NULL;
  json_t *count = NULL;
  json_object_foreach (new_dialects, name, count)
    brings_dialect |=
        !json_object_get(old_dialects, name) && dialect_level(name) >= dialect_level("linalg");
  if (pass_leads_astray(trial->pass, before, "llvm"))
    return ASTRAY;
  if (g_strcmp0(trial->pass, suggester->next) == 0)
    return NEXT_LOWERING;
  if (!json_object_size(ops))
    return SAME_COUNTS;
  if (g_strv_contains(clean_ups, trial->pass))
    return CLEAN_UP;
  g_autofree char *effect = effect_key(trial);
  if (json_get_int(suggester->effects, effect) > 4)
    return ON_THE_SIDE;
  bool leaves_casts = json_get_int(ops, "builtin.unrealized_conversion_cast") > 0;
  return brings_dialect && !leaves_casts ? LOWERING : REWRITE;
}

typedef struct {
  const Trial *trial;
  int first, second; // Lower is more useful.
} Ranked;

static int more_useful(gconstpointer left, gconstpointer right) {
  const Ranked *a = left, *b = right;
  return (a->first - b->first) ?: (a->second - b->second) ?: strcmp(a->trial->text, b->trial->text);
}

static bool is_minor(const Suggester *suggester, const Trial *trial) {
  return use_of(suggester, trial) >= (suggester->glob ? ASTRAY : ON_THE_SIDE);
}

static void report(Suggester *suggester, const GArray *ranked, guint index) {
  const Trial *trial = g_array_index(ranked, Ranked, index).trial;
  g_autofree char *effect = effect_key(trial);
  g_autoptr(GPtrArray) alike = g_ptr_array_new();
  Suggestion suggestion = {trial, is_minor(suggester, trial),
                           json_get_int(suggester->reported, effect) > 0, alike};
  if (!suggestion.is_minor) {
    json_count(suggester->reported, effect, 1);
    for (guint i = index + 1; i < ranked->len && !suggestion.repeats; i++) {
      const Trial *other = g_array_index(ranked, Ranked, i).trial;
      if (json_equal(trial->census->ops, other->census->ops) && !is_minor(suggester, other))
        g_ptr_array_add(alike, (gpointer)other);
    }
  }
  suggester->found(&suggestion, suggester->data);
}

/// Passes on the results that are held, down to a kind.
static void release(Suggester *suggester, Use least) {
  g_autoptr(GArray) ranked = g_array_new(false, false, sizeof(Ranked));
  for (guint i = suggester->held->len; i-- > 0;) {
    const Trial *trial = suggester->held->pdata[i];
    int use = (int)use_of(suggester, trial), left = -removed(suggester, trial);
    if (use > (int)least)
      continue;
    g_ptr_array_remove_index(suggester->held, i);
    Ranked entry =
        suggester->glob && use != ASTRAY ? (Ranked){trial, left, use} : (Ranked){trial, use, left};
    g_array_append_val(ranked, entry);
  }
  g_array_sort(ranked, more_useful);
  for (guint i = 0; i < ranked->len; i++)
    report(suggester, ranked, i);
}

static bool are_done(const GPtrArray *trials, guint count) {
  for (guint i = 0; i < count; i++) {
    const Trial *trial = trials->pdata[i];
    if (!trial->census && !trial->failure)
      return false;
  }
  return true;
}

static bool on_trial(Trial *trial, void *data) {
  Suggester *suggester = data;
  if (trial->census && trial->census->changed &&
      (!suggester->glob || removed(suggester, trial) > 0)) {
    g_autofree char *effect = effect_key(trial);
    json_count(suggester->effects, effect, 1);
    g_ptr_array_add(suggester->held, trial);
  }
  if (clock_seconds() > suggester->deadline) {
    release(suggester, ASTRAY);
    suggester->deadline = clock_seconds() + HOLD_BACK_SECONDS;
  } else if (suggester->leading && are_done(suggester->trials, suggester->leading)) {
    release(suggester, CLEAN_UP);
    suggester->leading = 0;
  }
  return true;
}

/// Some rules name the passes of other projects.
static bool is_one_known_pass(const char *pipeline) {
  g_autofree char *name = g_strndup(pipeline, strcspn(pipeline, "{"));
  return !strpbrk(pipeline, " ,") && catalog_find(name);
}

static GPtrArray *passes_for(const Leftovers *counts) {
  GPtrArray *passes = g_ptr_array_new_null_terminated(1, NULL, true);
  for (const Rule *rule = lowering_rules; rule->when; rule++) {
    g_auto(Leftovers) triggers = rule_triggers(rule, counts);
    if (leftovers_exist(&triggers) && rule_serves(rule, "llvm") && rule->pipeline &&
        !(rule->flags & RULE_FORMULAS) && !(rule->flags & RULE_PRELOADS) &&
        is_one_known_pass(rule->pipeline) &&
        !g_ptr_array_find_with_equal_func(passes, rule->pipeline, g_str_equal, NULL))
      g_ptr_array_add(passes, (gpointer)rule->pipeline);
  }
  return passes;
}

GPtrArray *suggest_first_passes(const char *op) {
  g_auto(Leftovers) counts = {.ops = json_pack("{si}", op, 1)};
  return passes_for(&counts);
}

/// The passes that the rules name for these ops come first, and then those that clean up, so that a
/// long search shows them early. `leading` counts both.
static GPtrArray *trials_for(const Plan *plan, const Census *census, const Leftovers *counts,
                             const char *name_part, guint *leading) {
  GPtrArray *trials = trials_new();
  g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GPtrArray) named = passes_for(counts);
  EACH (const char, pipeline, named)
    if (g_hash_table_add(added, (gpointer)pipeline))
      trials_add(trials, plan, pipeline, census);
  EACH_STRING (name, clean_ups)
    if (strstr(name, name_part) && g_hash_table_add(added, (gpointer)name))
      trials_add(trials, plan, name, census);
  *leading = trials->len;
  const GPtrArray *all = catalog_all();
  EACH (const PassEntry, entry, all)
    if (!g_hash_table_contains(added, entry->name) && !g_strv_contains(reporters, entry->name) &&
        (strstr(entry->name, name_part) ||
         (entry->origin != PASS_UPSTREAM && !pass_is_defined(entry))))
      trials_add(trials, plan, entry->name, census);
  return trials;
}

bool suggest_search(Engine *engine, const Plan *plan, const char *glob,
                    void (*found)(const Suggestion *, void *), void *data, GError **error) {
  const Census *census = engine_census(engine, plan, plan_length(plan), error);
  if (!census)
    return false;
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "trying passes,", 0);
  g_auto(Leftovers) above = above_target(census, "llvm");
  guint leading = 0;
  g_autoptr(GPtrArray) trials = trials_for(plan, census, &above, "", &leading);
  g_autoptr(GPtrArray) held = g_ptr_array_new();
  g_autoptr(json_t) effects = json_object();
  g_autoptr(json_t) reported = json_object();
  // A small module's results all wait, so that their order does not depend on the machine's speed.
  bool is_slow = census->total > SLOW_MODULE || plan_backend(plan)->patience >= HOLD_BACK_SECONDS;
  Suggester suggester = {census,
                         glob,
                         trials->len ? ((const Trial *)trials->pdata[0])->pass : NULL,
                         held,
                         effects,
                         reported,
                         is_slow ? clock_seconds() + HOLD_BACK_SECONDS : G_MAXDOUBLE,
                         found,
                         data,
                         trials,
                         is_slow && !glob ? leading : 0};
  bool ok = trials_run(engine, plan, trials, on_trial, &suggester, error);
  release(&suggester, ASTRAY);
  EACH (const Trial, trial, trials)
    if (trial->failure && failure_kind(trial->failure) >= FAILURE_CRASH &&
        failure_kind(trial->failure) <= FAILURE_MEMORY)
      found(&(Suggestion){trial}, data);
  return ok;
}

typedef struct {
  const char *op;
  const Trial *remover;
  const GPtrArray *trials;
  double deadline;
} Remover;

/// The earliest trial in the list wins, so the search goes on until those before it are done.
static bool on_remover_trial(Trial *unused G_GNUC_UNUSED, void *data) {
  Remover *search = data;
  EACH (const Trial, trial, search->trials) {
    if (!trial->census && !trial->failure)
      break;
    if (trial->census && !json_object_get(trial->census->ops, search->op) &&
        !pass_leads_astray(trial->pass, NULL, "llvm")) {
      search->remover = trial;
      return false;
    }
  }
  return clock_seconds() < search->deadline;
}

char *suggest_remover(Engine *engine, const Plan *plan, const char *op) {
  g_autoptr(GError) failure = NULL;
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "looking for a pass that helps,", 0);
  const Census *census = engine_census(engine, plan, plan_length(plan), &failure);
  if (!census || !json_object_get(census->ops, op))
    return NULL;
  g_autoptr(json_t) counts = json_pack("{si}", op, 1);
  g_autofree char *dialect = g_strdelimit(g_strndup(op, strcspn(op, ".")), "_", '-');
  g_autoptr(GPtrArray) trials =
      trials_for(plan, census, &(Leftovers){.ops = counts}, dialect, &(guint){0});
  Remover search = {op, NULL, trials, clock_seconds() + REMOVER_SECONDS};
  trials_run(engine, plan, trials, on_remover_trial, &search, &failure);
  return search.remover ? g_strdup(search.remover->text) : NULL;
}

char *suggest_describe(const Census *before, const Trial *trial) {
  enum { SHOWN = 4 };
  g_autoptr(json_t) difference = counts_difference(before->ops, trial->census->ops);
  g_autoptr(GPtrArray) names = json_keys_by_count(difference);
  if (!names->len)
    return g_strdup("same ops; changes their order, types or attributes");
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%d -> %d ops:", before->total, trial->census->total);
  // The largest losses say most about a pass, then the largest gains.
  for (int sign = -1; sign <= 1; sign += 2) {
    int count = 0;
    EACH (const char, name, names)
      if (json_get_int(difference, name) * sign > 0 && count++ < SHOWN / 2)
        g_string_append_printf(text, " %+d %s", json_get_int(difference, name), name);
    g_string_append(text, count > SHOWN / 2 ? " ..." : "");
  }
  return g_string_free(text, false);
}
