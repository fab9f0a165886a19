#include "lib/engine/engine.h"

#include <signal.h>
#include <unistd.h>

#include "lib/engine/plan_job.h"
#include "lib/protocol/channel.h"
#include "lib/support/allocator.h"
#include "lib/support/interrupt.h"
#include "lib/support/json.h"

Engine *engine_new(const Settings *settings, EngineObserver observer) {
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

static bool travel(Engine *engine, const Plan *plan, int step, const Question *question,
                   Reply *reply, GError **error) {
  bool was_stale = false;
  for (int attempt = 1;; attempt++) {
    g_autoptr(GError) failure = NULL;
    g_auto(Journey) journey;
    journey_init(&journey, engine, plan, step);
    bool ok = journey_depart(&journey, question, &failure);
    while (ok && !journey_at_query(&journey))
      ok = journey_hear_step(&journey, &failure);
    if (ok && (!question || journey_hear_answer(&journey, reply, &failure)))
      return true;
    if (failure_kind(failure) == FAILURE_STALE && !was_stale) {
      was_stale = true;
      cache_forget_steps(engine->cache, journey.path->pdata[0]);
      if (reply)
        reply_clear(reply);
      continue;
    }
    if (was_killed(failure) && attempt < 3 && !(question && question->has_effects)) {
      if (reply)
        reply_clear(reply);
      continue;
    }
    if (!journey_at_query(&journey) && failure_is_from_pass(failure)) {
      StepResult *result = &((Node *)journey.path->pdata[journey.next])->result;
      result->failed = true;
      result->failure = failure_kind(failure);
      result->seconds_to_fail = journey.step_seconds;
    }
    engine_name_step(plan, &failure);
    return fail_with(error, &failure);
  }
}

bool engine_reach(Engine *engine, const Plan *plan, int step, GError **error) {
  g_autoptr(GPtrArray) path = cache_path(engine->cache, plan, step);
  return cache_known_prefix(plan, path) == step || travel(engine, plan, step, NULL, NULL, error);
}

json_t *engine_census(Engine *engine, const Plan *plan, int step, GError **error) {
  if (!engine_reach(engine, plan, step, error))
    return NULL;
  g_autoptr(GPtrArray) results = engine_results(engine, plan, step);
  return ((const StepResult *)results->pdata[step])->review;
}

static bool ensure_checkpoint(Engine *engine, const Question *question, GError **error) {
  if (!question->plan)
    return true;
  g_autoptr(GPtrArray) path = cache_path(engine->cache, question->plan, question->step);
  return (cache_known_prefix(question->plan, path) == question->step &&
          ((const Node *)path->pdata[question->step])->checkpoint) ||
         travel(engine, question->plan, question->step, NULL, NULL, error);
}

/// What a question's reply is remembered under; null if it cannot be.
static char *memo_key(Engine *engine, const Question *question) {
  if (!question->repeatable)
    return NULL;
  g_autoptr(GPtrArray) path = cache_path(engine->cache, question->plan, question->step);
  g_autofree char *arguments = json_to_line(question->arguments);
  if (cache_known_prefix(question->plan, path) < question->step)
    return NULL;
  return g_strdup_printf("%" G_GUINT64_FORMAT " %p %s",
                         ((const Node *)path->pdata[question->step])->version,
                         (const void *)question->query, arguments);
}

static bool recall(Engine *engine, const Question *question, Reply *reply) {
  g_autofree char *key = memo_key(engine, question);
  return key && memo_recall(engine->memo, key, reply);
}

static void remember(Engine *engine, const Question *question, const Reply *reply) {
  g_autofree char *key = reply->value ? memo_key(engine, question) : NULL;
  int64_t memory = engine->settings->memory;
  if (key)
    memo_remember(engine->memo, key, reply,
                  memory == SETTING_AUTO ? MEMO_SIZE_LIMIT : MIN(memory / 8, MEMO_SIZE_LIMIT));
}

bool engine_ask(Engine *engine, const Question *question, Reply *reply, GError **error) {
  if (recall(engine, question, reply))
    return true;
  if ((question->has_effects && !ensure_checkpoint(engine, question, error)) ||
      !travel(engine, question->plan, question->step, question, reply, error))
    return false;
  remember(engine, question, reply);
  return true;
}

/// Starts a job that goes straight to its query.
static bool start_question(Engine *engine, const Question *question, Journey *journey,
                           GError **error) {
  g_autoptr(GError) failure = NULL;
  if (!ensure_checkpoint(engine, question, error))
    return false;
  journey_init(journey, engine, question->plan, question->step);
  bool ok = journey_depart(journey, question, &failure);
  while (ok && !journey_at_query(journey)) // The checkpoint had died.
    ok = journey_hear_step(journey, &failure);
  return ok || fail_with(error, &failure);
}

void held_job_free(HeldJob *held) {
  journey_clear(held);
  g_free(held);
}

bool engine_ask_all(Engine *engine, const Question *questions, guint count, AnswerCallback callback,
                    void *data, GError **error) {
  g_autoptr(GPtrArray) journeys = g_ptr_array_new_with_free_func((GDestroyNotify)held_job_free);
  g_autoptr(GPtrArray) jobs = g_ptr_array_new();
  guint width = MIN(count, (guint)settings_parallel_jobs(engine->settings));
  for (guint next = 0; next < count || jobs->len;) {
    g_auto(Reply) reply = {0};
    if (next < count && recall(engine, &questions[next], &reply)) {
      if (!callback(next++, &reply, NULL, data))
        break;
      continue;
    }
    if (next < count && jobs->len < width) {
      Journey *journey = g_new0(Journey, 1);
      g_ptr_array_add(journeys, journey);
      if (!start_question(engine, &questions[next], journey, error))
        return false;
      journey->index = next++;
      journey->job->memory_limit /= MIN(width, 4);
      g_ptr_array_add(jobs, journey->job);
      continue;
    }
    Job *job = job_wait((Job *const *)jobs->pdata, jobs->len);
    Journey *journey = job->data;
    g_autoptr(GError) failure = NULL;
    journey_hear_answer(journey, &reply, &failure);
    guint index = journey->index;
    remember(engine, &questions[index], &reply);
    g_ptr_array_remove(jobs, job);
    g_ptr_array_remove(journeys, journey);
    if (!interrupt_check(error))
      return false;
    if (!callback(index, &reply, failure, data))
      break;
  }
  return true;
}

HeldJob *engine_hold(Engine *engine, const Question *question, GError **error) {
  g_autoptr(HeldJob) held = g_new0(HeldJob, 1);
  g_autoptr(json_t) paused =
      start_question(engine, question, held, error) ? job_receive(held->job, NULL, error) : NULL;
  return paused ? g_steal_pointer(&held) : NULL;
}

pid_t held_job_pid(const HeldJob *held) {
  return held->job->process->pid;
}

json_t *held_job_resume(HeldJob *held, json_t *message, GError **error) {
  channel_send(held->job->process->socket, message, NULL, 0);
  return job_receive(held->job, NULL, error);
}

void held_job_let_go(HeldJob *held) {
  channel_send(held->job->process->socket, json_object(), &(int){STDERR_FILENO}, 1);
}

EngineSearch engine_begin_search(Engine *engine, const char *label, double time_limit) {
  EngineSearch search = {engine, engine->search, engine->search_limit};
  engine->search = engine->search ?: label;
  engine->search_limit = time_limit;
  return search;
}

void engine_end_search(EngineSearch *search) {
  Engine *engine = g_steal_pointer(&search->engine);
  if (!engine)
    return;
  engine->search = search->outer_label;
  engine->search_limit = search->outer_limit;
  if (!engine->search)
    engine->search_detail[0] = '\0';
}

void engine_report_progress(Engine *engine, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_vsnprintf(engine->search_detail, sizeof engine->search_detail, format, arguments);
  va_end(arguments);
  g_autofree char *text = g_strconcat(engine->search, " ", engine->search_detail, NULL);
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
  allocator_release();
  process_reap();
}
