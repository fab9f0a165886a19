// Each lane draws a seed, has a job vary it, and screens the variants together. Only one that is
// suspect is judged alone. The shell adds up the counts, and sees that a fault is reported once.
#include "lib/fuzz/fuzz.h"

#include "lib/fuzz/screen.h"
#include "lib/load/load.h"
#include "lib/load/suite.h"
#include "lib/lower/trial.h"
#include "lib/reduce/judge.h"
#include "lib/session/lanes.h"
#include "lib/session/rewrite_lists.h"
#include "lib/support/interrupt.h"
#include "lib/support/json.h"

/// A job varies one function. The first jobs are short, so that a short run still takes several.
enum { FIRST_JOB = 8, VARIANTS_PER_JOB = 256 };
enum { MOST_SCREENED = 32, MOST_SCREENED_BYTES = 24 << 10, MOST_ALONE = 2 };
/// A kind of change that has cost N is judged with the chance PATIENCE / (PATIENCE + N).
enum { PATIENCE = 8, COST_OF_TRY = 1, COST_OF_UNKNOWN = 4, COST_OF_FAULT = 40 };
/// It gives up after so many rounds in a row without a valid variant.
enum { MOST_IDLE_ROUNDS = 200 };

typedef struct {
  Session *session;
  const FuzzOrder *order;
  FuzzTotals *totals;
  double started;
  json_t *groups, *rewrites, *skipped; // Sets.
} Search;

typedef struct {
  Session *session;
  Lane *lane;
  const Search *search;
  int variants_left;
  int rounds;      // It stops counting once jobs have their full size.
  FuzzTotals news; // Since the shell was last told.
  GRand *chance;
  GPtrArray *parts; // Those that are not known to be of no use.
  GPtrArray *pool;  // Plans of the variants that made a new kind of rewrite apply.
  json_t *ops;      // These objects are used as sets, or to count.
  json_t *variants;
  json_t *rewrites;
  json_t *costs;
} Fuzzer;

static void fuzzer_clear(Fuzzer *fuzzer) {
  g_rand_free(fuzzer->chance);
  g_ptr_array_unref(fuzzer->parts);
  g_ptr_array_unref(fuzzer->pool);
  json_t *sets[] = {fuzzer->ops, fuzzer->variants, fuzzer->rewrites, fuzzer->costs};
  for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
    json_decref(sets[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fuzzer, fuzzer_clear)

static bool is_new(json_t *set, const char *key) {
  return !json_object_get(set, key) && json_object_set_new_nocheck(set, key, json_true()) == 0;
}

static bool has_time(const Fuzzer *fuzzer) {
  double allowed = fuzzer->search->order->seconds;
  return !interrupt_requested() &&
         (allowed <= 0 || clock_seconds() - fuzzer->search->started < allowed);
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
  if (!fuzzer->search->order->parts)
    return plan_ref(session->plan);
  while (interrupt_check(error)) {
    guint index = draw_part(fuzzer);
    const SuitePart *part = fuzzer->parts->pdata[index];
    g_autoptr(GError) failure = NULL;
    Plan *plan = load_part_of_test(session, part->file, part->path, part->choice, &failure);
    if (plan)
      return plan;
    g_autofree char *name = suite_part_name(part);
    lane_tell(fuzzer->lane, json_pack("{so}", "skipped", json_text(name)));
    g_ptr_array_remove_index(fuzzer->parts, index);
    if (!fuzzer->parts->len) {
      fail(error, FAILURE_UNSUPPORTED, "no part of these tests can be used; as for %s: %s",
           part->path, failure->message);
      break;
    }
  }
  return NULL;
}

static bool is_worth_it(Fuzzer *fuzzer, const char *change) {
  return g_rand_int_range(fuzzer->chance, 0, PATIENCE + json_get_int(fuzzer->costs, change)) <
         PATIENCE;
}

static Outcome judge_alone(Fuzzer *fuzzer, const Plan *seed, const char *text, double seconds,
                           GError **error) {
  Session *session = fuzzer->session;
  g_autoptr(Plan) plan = variant_plan(seed, text);
  g_auto(Judgement) judgement = variant_judge(session, plan, seconds);
  if (judgement.outcome != OUTCOME_FAULT)
    return judgement.outcome;
  g_autoptr(json_t) group = json_text(judgement.group);
  if (lane_tell(fuzzer->lane, json_pack("{sO}", "group", group)) > 0 &&
      !variant_asks_for_it(session, plan, &judgement) && !interrupt_requested() &&
      lane_tell(fuzzer->lane, json_pack("{sO sb}", "group", group, "claims", true)) > 0) {
    json_t *finding = variant_report(session, plan, &judgement, error);
    if (finding)
      lane_tell(fuzzer->lane, json_pack("{so}", "finding", finding));
  }
  return OUTCOME_FAULT;
}

static void judge_variants(Fuzzer *fuzzer, const Plan *seed, GArray *variants, double seconds,
                           GError **error) {
  variants_screen(fuzzer->session, seed, variants, seconds, fuzzer->rewrites);
  int alone = 0;
  for (guint i = 0; i < variants->len && !*error; i++) {
    Variant *variant = &g_array_index(variants, Variant, i);
    bool is_suspect = variant->outcome == OUTCOME_FAULT;
    if ((is_suspect || (variant->outcome == OUTCOME_UNTRIED && !i)) && alone < MOST_ALONE &&
        has_time(fuzzer) && (!alone || is_worth_it(fuzzer, variant->change))) {
      alone++;
      variant->outcome = judge_alone(fuzzer, seed, variant->text, seconds, error);
      json_count(fuzzer->costs, variant->change,
                 variant->outcome == OUTCOME_RIGHT ? COST_OF_UNKNOWN : COST_OF_FAULT);
    }
    json_count(fuzzer->costs, variant->change,
               variant->outcome == OUTCOME_RIGHT ? 0 : COST_OF_UNKNOWN);
    fuzzer->news.judged += is_suspect || variant->outcome == OUTCOME_RIGHT;
    if (variant->is_novel && variant->outcome == OUTCOME_RIGHT)
      g_ptr_array_add(fuzzer->pool, variant_plan(seed, variant->text));
  }
}

/// Takes a text that ends with a NUL off `rest`. Null if there is none.
static const char *next_text(Span *rest) {
  const char *text = rest->data, *end = rest->length ? memchr(text, '\0', rest->length) : NULL;
  if (end)
    *rest = span_between(end + 1, span_end(*rest));
  return end ? text : NULL;
}

static void variant_clear(void *variant) {
  g_free(((Variant *)variant)->change);
}

/// `fault` describes what the job died of, in the last variant that it wrote; or is null.
static void sift(Fuzzer *fuzzer, const Plan *seed, Span rest, const char *fault, double seconds,
                 GError **error) {
  g_autofree char *pipeline = plan_pipeline_text(seed);
  g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(Variant));
  g_array_set_clear_func(chosen, variant_clear);
  size_t bytes = 0;
  for (const char *text; (text = next_text(&rest));) {
    const char *change = next_text(&rest) ?: fault;
    fuzzer->news.variants++;
    g_autofree char *whole = g_strconcat(pipeline, text, NULL);
    g_autofree char *digest = span_digest(span_of(whole));
    if (!change || !*change || !is_new(fuzzer->variants, digest))
      continue;
    fuzzer->news.changed++;
    g_autofree char *kind = g_strconcat(pipeline, change, NULL);
    g_autofree char *key = span_digest(span_of(kind));
    if ((change != fault && (chosen->len == MOST_SCREENED || bytes > MOST_SCREENED_BYTES)) ||
        !is_worth_it(fuzzer, key))
      continue;
    json_count(fuzzer->costs, key, change == fault ? COST_OF_FAULT : COST_OF_TRY);
    bytes += strlen(text);
    if (change == fault)
      judge_alone(fuzzer, seed, text, seconds, error);
    else
      g_array_append_val(chosen, ((Variant){text, g_steal_pointer(&key)}));
  }
  if (!*error && has_time(fuzzer))
    judge_variants(fuzzer, seed, chosen, seconds, error);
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
  VaryRequest request = {slice, g_rand_int_range(fuzzer->chance, 0, G_MAXINT),
                         MIN(fuzzer->variants_left,
                             MIN(FIRST_JOB + fuzzer->rounds * fuzzer->rounds, VARIANTS_PER_JOB)),
                         texts_of(ops)};
  Question question = QUESTION(vary, seed, 0, &request);
  question.time_limit = seconds;
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  engine_ask(engine, &question, &reply, &failure);
  bool is_fault = failure && failure_is_from_pass(failure) && failure_kind(failure) != FAILURE_PASS;
  g_autofree char *fault = is_fault ? judge_describe(failure) : NULL;
  if (reply.text)
    sift(fuzzer, seed, span_of_bytes(reply.text), fault, seconds, error);
  session_release_places(fuzzer->session);
  engine_tidy(engine);
  return !*error;
}

/// A variant that runs away must not fill the machine, and one with huge arguments is not worth its
/// time.
static void run_thrifty_round(Fuzzer *fuzzer, const Plan *seed, GError **error) {
  enum { LEAST_MEMORY = 384 << 20, MEMORY_PER_BYTE = 64 };
  Settings *settings = &fuzzer->session->settings;
  int64_t set = settings->job_memory;
  if (set == SETTING_AUTO)
    settings->job_memory =
        MIN(settings_job_memory(settings),
            LEAST_MEMORY + MEMORY_PER_BYTE * (int64_t)g_bytes_get_size(seed->source->bytes));
  run_round(fuzzer, seed, error);
  settings->job_memory = set;
}

static bool fuzz_in_lane(Session *session, Lane *lane, void *data, GError **error) {
  const FuzzOrder *order = ((const Search *)data)->order;
  int share = (order->variants + lane_count(lane) - 1 - lane_number(lane)) / lane_count(lane);
  g_auto(Fuzzer) fuzzer = {
      .session = session,
      .lane = lane,
      .search = data,
      .variants_left = order->variants ? share : G_MAXINT,
      .chance = g_rand_new_with_seed_array(
          (guint32[]){(guint32)session->settings.seed, (guint32)lane_number(lane)}, 2),
      .parts = g_ptr_array_new(),
      .pool = g_ptr_array_new_with_free_func((GDestroyNotify)plan_unref),
      .ops = json_object(),
      .variants = json_object(),
      .rewrites = json_object(),
      .costs = json_object()};
  if (order->parts)
    g_ptr_array_extend(fuzzer.parts, (GPtrArray *)order->parts, NULL, NULL);
  for (int idle = 0;
       !*error && idle < MOST_IDLE_ROUNDS && fuzzer.variants_left > 0 && has_time(&fuzzer);) {
    size_t known = json_object_size(fuzzer.rewrites);
    g_autoptr(Plan) seed = draw_seed(&fuzzer, error);
    if (seed)
      run_thrifty_round(&fuzzer, seed, error);
    FuzzTotals news = fuzzer.news;
    fuzzer.news = (FuzzTotals){0};
    fuzzer.variants_left -= news.variants;
    fuzzer.rounds = MIN(fuzzer.rounds + 1, VARIANTS_PER_JOB);
    idle = news.variants ? 0 : idle + 1;
    if (lane_tell(lane, json_pack("{si si si sO*}", "variants", news.variants, "changed",
                                  news.changed, "judged", news.judged, "rewrites",
                                  json_object_size(fuzzer.rewrites) > known ? fuzzer.rewrites
                                                                            : NULL)) < 0)
      break;
  }
  return !*error;
}

/// To a `group` it answers whether no lane has claimed that yet.
static int hear(json_t *news, void *data, GError **error) {
  const Search *search = data;
  FuzzTotals *totals = search->totals;
  const char *group = json_get_string(news, "group");
  if (group)
    return json_get_bool(news, "claims") ? is_new(search->groups, group)
                                         : !json_object_get(search->groups, group);
  if (json_object_get(news, "finding"))
    totals->findings +=
        search->order->on_finding(json_object_get(news, "finding"), search->order->data, error);
  if (json_get_string(news, "skipped"))
    totals->skipped += is_new(search->skipped, json_get_string(news, "skipped"));
  json_object_update(search->rewrites, json_object_get(news, "rewrites"));
  totals->rewrites = (int)json_object_size(search->rewrites);
  totals->variants += json_get_int(news, "variants");
  totals->changed += json_get_int(news, "changed");
  totals->judged += json_get_int(news, "judged");
  engine_report_progress(search->session->engine,
                         "%d variants, %d judged, %d found:", totals->variants, totals->judged,
                         totals->findings);
  return 0;
}

bool fuzz_search(Session *session, const FuzzOrder *order, FuzzTotals *totals, GError **error) {
  g_autoptr(json_t) groups = json_object();
  g_autoptr(json_t) rewrites = json_object();
  g_autoptr(json_t) skipped = json_object();
  Search search = {session, order, totals, clock_seconds(), groups, rewrites, skipped};
  lanes_run(session, &(LaneWork){fuzz_in_lane, hear, &search, "fuzzing,"},
            order->variants ? 1 + order->variants / VARIANTS_PER_JOB : G_MAXINT, error);
  totals->seconds = clock_seconds() - search.started;
  if (*error && failure_kind(*error) == FAILURE_INTERRUPTED)
    g_clear_error(error);
  return !*error;
}
