#include "lib/fuzz/fuzz.h"

#include "lib/engine/batch.h"
#include "lib/fuzz/finding.h"
#include "lib/load/load.h"
#include "lib/load/suite.h"
#include "lib/lower/trial.h"
#include "lib/reduce/judge.h"
#include "lib/session/rewrite_lists.h"
#include "lib/support/interrupt.h"
#include "lib/support/json.h"

/// These do not depend on the machine, so that a seed gives the same variants on any.
enum { JOBS_PER_ROUND = 4, VARIANTS_PER_JOB = 16 };
/// A kind of change that has cost N is judged with the chance PATIENCE / (PATIENCE + N).
enum { PATIENCE = 4, COST_OF_RIGHT = 1, COST_OF_OTHERS = 40 };
/// It gives up after so many rounds in a row without a valid variant.
enum { MOST_IDLE_ROUNDS = 200 };

typedef struct {
  Session *session;
  const FuzzOrder *order;
  FuzzTotals *totals;
  GRand *chance;
  double started;
  GPtrArray *parts; // Those that are not known to be of no use.
  GPtrArray *pool;  // Plans of the variants that made a new kind of rewrite apply.
  json_t *ops;      // These objects are used as sets, or to count.
  json_t *variants;
  json_t *rewrites;
  json_t *costs;
  json_t *groups;
} Fuzzer;

static void fuzzer_clear(Fuzzer *fuzzer) {
  session_use_settings_of(fuzzer->session, fuzzer->session->plan->source);
  g_rand_free(fuzzer->chance);
  g_ptr_array_unref(fuzzer->parts);
  g_ptr_array_unref(fuzzer->pool);
  json_t *sets[] = {fuzzer->ops, fuzzer->variants, fuzzer->rewrites, fuzzer->costs, fuzzer->groups};
  for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
    json_decref(sets[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fuzzer, fuzzer_clear)

static bool is_new(json_t *set, const char *key) {
  return !json_object_get(set, key) && json_object_set_new_nocheck(set, key, json_true()) == 0;
}

static bool may_go_on(const Fuzzer *fuzzer) {
  const FuzzOrder *order = fuzzer->order;
  fuzzer->totals->seconds = clock_seconds() - fuzzer->started;
  return !interrupt_requested() &&
         (order->seconds <= 0 || fuzzer->totals->seconds < order->seconds) &&
         (!order->variants || fuzzer->totals->variants < order->variants);
}

/// A part with more in it is drawn more often.
static guint draw_part(const Fuzzer *fuzzer) {
  double total = 0;
  EACH (const SuitePart, part, fuzzer->parts)
    total += (double)part->text.length;
  double left = g_rand_double(fuzzer->chance) * total;
  guint index = 0;
  while (index + 1 < fuzzer->parts->len &&
         (left -= (double)((const SuitePart *)fuzzer->parts->pdata[index])->text.length) >= 0)
    index++;
  return index;
}

static Plan *draw_seed(Fuzzer *fuzzer, GError **error) {
  Session *session = fuzzer->session;
  if (fuzzer->pool->len && g_rand_int_range(fuzzer->chance, 0, 3) == 0) {
    Plan *plan = fuzzer->pool->pdata[g_rand_int_range(fuzzer->chance, 0, (int)fuzzer->pool->len)];
    session_use_settings_of(session, plan->source);
    return plan_ref(plan);
  }
  if (!fuzzer->order->parts)
    return plan_ref(session->plan);
  while (interrupt_check(error)) {
    guint index = draw_part(fuzzer);
    const SuitePart *part = fuzzer->parts->pdata[index];
    g_autoptr(GError) failure = NULL;
    Plan *plan = load_part_of_test(session, part->file, part->path, part->choice, &failure);
    if (plan)
      return plan;
    fuzzer->totals->skipped++;
    g_ptr_array_remove_index(fuzzer->parts, index);
    if (!fuzzer->parts->len) {
      fail(error, FAILURE_UNSUPPORTED, "no part of these tests can be used; as for %s: %s",
           part->path, failure->message);
      break;
    }
  }
  return NULL;
}

static bool makes_new_rewrites(Fuzzer *fuzzer, const Plan *plan) {
  size_t before = json_object_size(fuzzer->rewrites);
  for (int step = 1; plan_can(plan, CAN_WATCH_PASSES) && step <= plan_length(plan); step++) {
    g_autoptr(GError) failure = NULL;
    const Rewrites *rewrites = session_rewrites(fuzzer->session, plan, step, &failure);
    for (guint i = 0; rewrites && i < rewrites->all->len; i++) {
      const Rewrite *rewrite = rewrites->all->pdata[i];
      g_autofree char *kind = g_strconcat(rewrite->name, " ", rewrite->op, NULL);
      fuzzer->totals->rewrites += is_new(fuzzer->rewrites, kind);
    }
  }
  return json_object_size(fuzzer->rewrites) > before;
}

/// `change` is the same for variants that are likely to show the same.
static Outcome consider(Fuzzer *fuzzer, const Plan *seed, const char *text, const char *change,
                        double seconds, GError **error) {
  Session *session = fuzzer->session;
  int cost = json_get_int(fuzzer->costs, change);
  if (g_str_hash(text) % (guint)(PATIENCE + cost) >= PATIENCE)
    return OUTCOME_UNTRIED;
  g_autoptr(Source) source =
      source_derive(seed->source, "<variant>", span_of(text), seed->steps, 0);
  g_autoptr(Plan) plan = plan_new(source, seed->anchor, seed->steps);
  g_auto(Judgement) judgement = variant_judge(session, plan, seconds);
  bool is_right = judgement.outcome == OUTCOME_PROVED || judgement.outcome == OUTCOME_TESTED;
  json_count(fuzzer->costs, change, is_right ? COST_OF_RIGHT : COST_OF_OTHERS);
  fuzzer->totals->judged +=
      is_right || (judgement.failure && failure_kind(judgement.failure) == FAILURE_CHECK);
  if (is_right && makes_new_rewrites(fuzzer, plan))
    g_ptr_array_add(fuzzer->pool, plan_ref(plan));
  double started = clock_seconds();
  if (judgement.outcome == OUTCOME_FAULT && !json_object_get(fuzzer->groups, judgement.group) &&
      !variant_asks_for_it(session, plan, &judgement) && !interrupt_requested()) {
    fuzzer->totals->findings += is_new(fuzzer->groups, judgement.group);
    variant_report(session, plan, &judgement, fuzzer->order, error);
    fuzzer->totals->reducing += clock_seconds() - started;
  }
  session_release_places(session);
  engine_tidy(session->engine);
  return judgement.outcome;
}

typedef struct {
  GBytes *text;
  char *fault; // That of its last variant, or null.
} Harvest;

static bool on_harvest(guint index, Reply *reply, const GError *failure, void *harvests) {
  bool is_fault = failure && failure_is_from_pass(failure) && failure_kind(failure) != FAILURE_PASS;
  ((Harvest *)harvests)[index] =
      (Harvest){g_steal_pointer(&reply->text), is_fault ? judge_describe(failure) : NULL};
  return true;
}

/// Takes a text that ends with a NUL off `rest`. Null if there is none.
static const char *next_text(Span *rest) {
  const char *text = rest->data, *end = rest->length ? memchr(text, '\0', rest->length) : NULL;
  if (end)
    *rest = span_between(end + 1, span_end(*rest));
  return end ? text : NULL;
}

static void sift(Fuzzer *fuzzer, const Plan *seed, Harvest harvest, double seconds,
                 GError **error) {
  Span rest = harvest.text ? span_of_bytes(harvest.text) : span_of("");
  g_autofree char *pipeline = plan_pipeline_text(seed);
  // Executing one variant takes as long as making a hundred, so a job gets one such try.
  bool is_spent = false;
  for (const char *text; !*error && may_go_on(fuzzer) && (text = next_text(&rest));) {
    const char *change = next_text(&rest) ?: harvest.fault;
    fuzzer->totals->variants++;
    g_autofree char *whole = g_strconcat(pipeline, text, NULL);
    g_autofree char *digest = span_digest(span_of(whole));
    if (!change || !*change || !is_new(fuzzer->variants, digest))
      continue;
    fuzzer->totals->changed++;
    g_autofree char *kind = g_strconcat(pipeline, change, NULL);
    g_autofree char *key = span_digest(span_of(kind));
    if (is_spent && change != harvest.fault)
      continue;
    Outcome outcome = consider(fuzzer, seed, text, key, seconds, error);
    is_spent |= outcome == OUTCOME_UNKNOWN || outcome == OUTCOME_TESTED;
  }
}

static bool run_round(Fuzzer *fuzzer, const Plan *seed, GError **error) {
  Engine *engine = fuzzer->session->engine;
  const Census *census = engine_census(engine, seed, 0, error);
  if (!census)
    return false;
  json_object_update(fuzzer->ops, census->ops);
  double seconds = trial_time_limit(engine, seed, census);
  g_autoptr(GPtrArray) ops = texts_new();
  for (void *each = json_object_iter(fuzzer->ops); each;
       each = json_object_iter_next(fuzzer->ops, each))
    g_ptr_array_add(ops, g_strdup(json_object_iter_key(each)));
  g_ptr_array_sort(ops, text_compare);
  g_autoptr(Slice) slice = slice_new(seed, 0, plan_length(seed));
  slice->one_thread = true;
  VaryRequest requests[JOBS_PER_ROUND];
  Question questions[JOBS_PER_ROUND];
  Harvest harvests[JOBS_PER_ROUND] = {0};
  for (int i = 0; i < JOBS_PER_ROUND; i++) {
    requests[i] = (VaryRequest){slice, g_rand_int_range(fuzzer->chance, 0, G_MAXINT),
                                VARIANTS_PER_JOB, texts_of(ops)};
    questions[i] = QUESTION(vary, seed, 0, &requests[i]);
    questions[i].time_limit = seconds;
  }
  engine_ask_all(engine, questions, JOBS_PER_ROUND, on_harvest, harvests, error);
  for (int i = 0; i < JOBS_PER_ROUND; i++) {
    sift(fuzzer, seed, harvests[i], seconds, error);
    g_clear_pointer(&harvests[i].text, g_bytes_unref);
    g_free(harvests[i].fault);
  }
  engine_tidy(engine);
  return !*error;
}

bool fuzz_search(Session *session, const FuzzOrder *order, FuzzTotals *totals, GError **error) {
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "fuzzing,", 0);
  g_auto(Fuzzer) fuzzer = {session,
                           order,
                           totals,
                           g_rand_new_with_seed((guint32)session->settings.seed),
                           clock_seconds(),
                           g_ptr_array_new(),
                           g_ptr_array_new_with_free_func((GDestroyNotify)plan_unref),
                           json_object(),
                           json_object(),
                           json_object(),
                           json_object(),
                           json_object()};
  if (order->parts)
    g_ptr_array_extend(fuzzer.parts, (GPtrArray *)order->parts, NULL, NULL);
  for (int idle = 0; !*error && idle < MOST_IDLE_ROUNDS && may_go_on(&fuzzer);) {
    int before = totals->variants;
    engine_report_progress(session->engine, "%d variants, %d judged, %d found:", totals->variants,
                           totals->judged, totals->findings);
    g_autoptr(Plan) seed = draw_seed(&fuzzer, error);
    if (seed)
      run_round(&fuzzer, seed, error);
    idle = totals->variants > before ? 0 : idle + 1;
  }
  may_go_on(&fuzzer);
  if (*error && failure_kind(*error) == FAILURE_INTERRUPTED)
    g_clear_error(error);
  return !*error;
}
