// If a descent ends above the target, it is repeated with each of its choices banned in turn. The
// engine keeps common prefixes, so a repeat costs only what differs.
#include "lib/lower/lower.h"

#include "lib/lower/descent.h"
#include "lib/lower/rules.h"
#include "lib/lower/stages.h"
#include "lib/support/json.h"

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
  g_autoptr(GPtrArray) names = json_keys_by_count(descent->above.ops);
  // A cast only marks the border of what is left, so it is named last of all.
  bool only_casts = json_object_size(descent->above.ops) == 1;
  EACH (const char, name, names)
    if (left->len < 600 && (only_casts || strcmp(name, CAST_OP) != 0))
      g_string_append_printf(left, "%s%s (%d)", left->len ? ", " : "", name,
                             json_get_int(descent->above.ops, name));
  fail(error, FAILURE_CHECK, "found no way to lower this to %s; nothing was changed", target);
  g_strlcpy(failure_detail(*error)->cause, left->str, sizeof failure_detail(*error)->cause);
  failure_advise(error, "it got this far: %s", *steps ? steps : "no step helps");
  if (left->len && !lacks_kernels(descent->census, target))
    failure_advise(error, "these ops remain: %s", left->str);
  if (only_casts && json_object_get(descent->above.ops, CAST_OP))
    advise_on_casts(engine, descent->plan, first, error);
  if (lacks_kernels(descent->census, target))
    failure_advise(error, "%s is for GPU kernels, and no parallel loop here became one", target);
  if (descent->obstacle)
    failure_advise(error, "the first obstacle was %s", descent->obstacle);
  // It goes on the last line, with the cause.
  char *message = (*error)->message;
  (*error)->message =
      g_strconcat(message, "; rewrite that part of the source, or add a pass that lowers it", NULL);
  g_free(message);
}

static Plan *find_way(Engine *engine, const Plan *plan, LowerOptions options, GError **error) {
  g_autoptr(Census) census = engine_census_copy(engine, plan, plan_length(plan), error);
  if (!census)
    return NULL;
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "lowering,", 0);
  g_autoptr(GHashTable) too_dear = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) needed =
      g_hash_table_new_full(NULL, NULL, (GDestroyNotify)step_unref, NULL);
  Search search = {.engine = engine, .options = options, .needed = needed, .too_dear = too_dear};
  g_autoptr(Descent) first = descend(&search, plan, census);
  g_autoptr(Descent) other = NULL;
  guint detours = engine_has_total_limit(engine) ? 0 : first->choices->len;
  for (guint i = 0; !first->arrived && !(other && other->arrived) && !search.error && i < detours;
       i++) {
    search.banned = first->choices->pdata[i];
    if (strstr(search.banned, FORMULAS_PASS)) // Without it, a way might give wrong values.
      continue;
    g_clear_pointer(&other, descent_free);
    other = descend(&search, plan, census);
  }
  const Descent *found = first->arrived ? first : other && other->arrived ? other : NULL;
  if (search.error)
    fail_with(error, &search.error);
  else if (!found)
    explain(engine, first, plan_length(plan), options.target, error);
  if (!found || *error)
    return NULL;
  return options.shorten
             ? lower_shorten(engine, found->plan, plan_length(plan), options.target, needed, error)
             : plan_ref(found->plan);
}

Plan *plan_without_clashes(Engine *engine, const Plan *plan, Renamed **renamed, GError **error) {
  g_auto(Reply) reply = {0};
  if (!engine_ask(engine, &QUESTION(clashes, plan, plan_length(plan), NULL), &reply, error))
    return NULL;
  *renamed = g_steal_pointer(&reply.record);
  return json_object_size((*renamed)->names) ? plan_with_step(plan, STEP_OF_QUERY(rename, *renamed))
                                             : plan_ref(plan);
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
  bool links = !options.only_buffers && target_links(plan, options.target);
  if (!engine_reach(engine, plan, plan_length(plan), error))
    return NULL;
  g_autoptr(Plan) start =
      is_above_target("linalg.softmax", options.target) && plan_can(plan, CAN_USE_DIALECTS)
          ? plan_with_softmax_on_tensors(engine, plan, error)
          : plan_ref(plan);
  if (!start || (links && !check_names(engine, start, options, error)))
    return NULL;
  return find_way(engine, start, options, error);
}
