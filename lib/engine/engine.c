#include "lib/engine/engine.h"

#include <signal.h>

#include "lib/engine/plan_job.h"
#include "lib/protocol/shared.h"
#include "lib/support/allocator.h"
#include "lib/support/interrupt.h"

Engine *engine_new(const Settings *settings, EngineObserver observer) {
  shared_open();
  Engine *engine = g_new(Engine, 1);
  *engine = (Engine){.settings = settings,
                     .observer = observer,
                     .cache = cache_new(settings),
                     .memo = memo_new(),
                     .files_read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  return engine;
}

void engine_free(Engine *engine) {
  cache_free(engine->cache);
  memo_free(engine->memo);
  g_hash_table_unref(engine->files_read);
  process_wait_for_freed();
  g_free(engine);
}

const Settings *engine_settings(const Engine *engine) {
  return engine->settings;
}

int engine_known(Engine *engine, const Plan *plan) {
  g_autoptr(GPtrArray) path = cache_path(engine->cache, plan, plan_length(plan));
  return cache_known_prefix(plan, path);
}

GPtrArray *engine_results(Engine *engine, const Plan *plan, int last) {
  GPtrArray *path = cache_path(engine->cache, plan, last);
  for (guint i = 0; i < path->len; i++)
    path->pdata[i] = &((Node *)path->pdata[i])->result;
  return path;
}

void engine_name_step(const Plan *plan, GError **error) {
  FailureDetail *detail = failure_detail(*error);
  if (!plan || detail->step < 1 || detail->step > plan_length(plan))
    return;
  if (!plan_can(plan, CAN_RUN_PASSES)) { // Its steps are not those that the user sees.
    g_prefix_error(error, "a replay ");
    return;
  }
  const Step *step = plan_step(plan, detail->step);
  if (!*detail->pass)
    g_strlcpy(detail->pass, step->name, sizeof detail->pass);
  g_autoptr(Step) brief = step_new((const char *const *)step->nest, step->name, NULL, step->group);
  bool inner = strcmp(detail->pass, step->name) != 0;
  g_prefix_error(error, "step %d, %s%s%s, ", detail->step,
                 strlen(step->text) > 100 ? brief->text : step->text, inner ? ", in its pass " : "",
                 inner ? detail->pass : "");
}

/// Whether a worker was killed by neither the shell nor its own doing, so that it is worth another
/// try.
static bool was_killed(const GError *failure) {
  return failure_detail(failure)->signal == SIGKILL;
}

static bool has_trait(const Question *question, unsigned trait) {
  return question && query_table[question->query].traits & trait;
}

/// Runs the steps up to `step` that have to be run, and then the question, which may be null.
static bool run_job(Engine *engine, const Plan *plan, int step, const Question *question,
                    Reply *reply, GError **error) {
  bool was_stale = false;
  for (int attempt = 1;; attempt++) {
    g_autoptr(GError) failure = NULL;
    g_auto(PlanJob) plan_job;
    plan_job_init(&plan_job, engine, plan, step);
    bool is_reached = plan_job_reach_query(&plan_job, question, &failure);
    if (is_reached && question && question->meanwhile)
      question->meanwhile(question->data);
    if (is_reached && (!question || plan_job_hear_reply(&plan_job, reply, &failure)))
      return true;
    if (failure_kind(failure) == FAILURE_STALE && !was_stale) {
      was_stale = true;
      cache_forget_steps(engine->cache, plan_job.path->pdata[0]);
    } else if (!was_killed(failure) || attempt >= 3 || has_trait(question, HAS_EFFECTS)) {
      plan_job_note_failure(&plan_job, failure);
      engine_name_step(plan, &failure);
      return fail_with(error, &failure);
    }
    if (reply)
      reply_clear(reply);
  }
}

bool engine_reach(Engine *engine, const Plan *plan, int step, GError **error) {
  g_autoptr(GPtrArray) path = cache_path(engine->cache, plan, step);
  return cache_known_prefix(plan, path) == step || run_job(engine, plan, step, NULL, NULL, error);
}

const Census *engine_census(Engine *engine, const Plan *plan, int step, GError **error) {
  if (!engine_reach(engine, plan, step, error))
    return NULL;
  g_autoptr(GPtrArray) results = engine_results(engine, plan, step);
  return ((const StepResult *)results->pdata[step])->census;
}

bool engine_ensure_checkpoint(Engine *engine, const Question *question, GError **error) {
  if (!question->plan || engine_find_desk(engine, question))
    return true;
  g_autoptr(GPtrArray) path = cache_path(engine->cache, question->plan, question->step);
  return (cache_known_prefix(question->plan, path) == question->step &&
          ((const Node *)path->pdata[question->step])->checkpoint) ||
         run_job(engine, question->plan, question->step, NULL, NULL, error);
}

/// What a question's reply is remembered under; null if it cannot be.
static GString *memo_key(Engine *engine, const Question *question) {
  if (!has_trait(question, REPEATABLE))
    return NULL;
  g_autoptr(GPtrArray) path = cache_path(engine->cache, question->plan, question->step);
  if (cache_known_prefix(question->plan, path) < question->step)
    return NULL;
  GString *key = record_encode(query_table[question->query].request(), question->request);
  g_string_append_printf(key, " %d %" G_GUINT64_FORMAT, question->query,
                         ((const Node *)path->pdata[question->step])->version);
  return key;
}

bool engine_recall(Engine *engine, const Question *question, Reply *reply) {
  g_autoptr(GString) key = memo_key(engine, question);
  return key && memo_recall(engine->memo, key, reply);
}

void engine_remember(Engine *engine, const Question *question, const Reply *reply) {
  g_autoptr(GString) key = reply->record && !question->sink ? memo_key(engine, question) : NULL;
  int64_t memory = engine->settings->memory;
  if (key)
    memo_remember(engine->memo, key, reply,
                  memory == SETTING_AUTO ? MEMO_SIZE_LIMIT : MIN(memory / 8, MEMO_SIZE_LIMIT));
}

bool engine_ask(Engine *engine, const Question *question, Reply *reply, GError **error) {
  if (engine_recall(engine, question, reply))
    return true;
  if ((has_trait(question, HAS_EFFECTS) && !engine_ensure_checkpoint(engine, question, error)) ||
      !run_job(engine, question->plan, question->step, question, reply, error))
    return false;
  engine_remember(engine, question, reply);
  return true;
}

GBytes *engine_ask_text(Engine *engine, const Question *question, GError **error) {
  g_auto(Reply) reply = {0};
  return engine_ask(engine, question, &reply, error) ? g_steal_pointer(&reply.text) : NULL;
}

void engine_set_aside(Engine *engine, int64_t bytes) {
  cache_set_aside(engine->cache, bytes);
}

QuietScope engine_begin_quiet(Engine *engine, const char *label, double time_limit) {
  QuietScope scope = {engine, engine->quiet_label, engine->quiet_limit};
  engine->quiet_label = engine->quiet_label ?: label;
  engine->quiet_limit = time_limit;
  return scope;
}

void engine_set_strict_limit(Engine *engine, double seconds) {
  engine->strict_limit = seconds;
}

void engine_set_total_limit(Engine *engine, double seconds) {
  engine->deadline = seconds > 0 ? clock_seconds() + seconds : 0;
}

bool engine_has_total_limit(const Engine *engine) {
  return engine->deadline > 0;
}

void engine_end_quiet(QuietScope *scope) {
  Engine *engine = g_steal_pointer(&scope->engine);
  if (!engine)
    return;
  engine->quiet_label = scope->outer_label;
  engine->quiet_limit = scope->outer_limit;
  if (!engine->quiet_label)
    engine->quiet_detail[0] = '\0';
}

void engine_report_progress(Engine *engine, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_vsnprintf(engine->quiet_detail, sizeof engine->quiet_detail, format, arguments);
  va_end(arguments);
  g_autofree char *text = g_strconcat(engine->quiet_label, " ", engine->quiet_detail, NULL);
  engine->observer.progress(text, engine->observer.data);
}

void engine_set_ending(Engine *engine, bool ending) {
  engine->ending = ending;
}

void engine_forget(Engine *engine, const Source *source) {
  cache_forget(engine->cache, source);
}

void engine_forget_readers(Engine *engine, bool all) {
  cache_forget_readers(engine->cache, all);
}

GHashTable *engine_files_read(const Engine *engine) {
  return engine->files_read;
}

void engine_tidy(Engine *engine) {
  cache_collect(engine->cache);
  cache_trim(engine->cache, NULL);
  shared_end_scope(&(SharedScope){0});
  allocator_release();
  process_reap();
}

Census *engine_census_copy(Engine *engine, const Plan *plan, int step, GError **error) {
  const Census *census = engine_census(engine, plan, step, error);
  return census ? record_copy(Census_type(), census) : NULL;
}

guint64 engine_version(Engine *engine, const Plan *plan, int step) {
  g_autoptr(GPtrArray) path = cache_path(engine->cache, plan, step);
  return cache_known_prefix(plan, path) < step ? 0 : ((const Node *)path->pdata[step])->version;
}
