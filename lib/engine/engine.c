#include "lib/engine/engine.h"

#include <signal.h>
#include <unistd.h>

#include "lib/engine/allocator.h"
#include "lib/engine/channel.h"
#include "lib/engine/job.h"
#include "lib/ir/runner.h"
#include "lib/support/file.h"
#include "lib/support/interrupt.h"
#include "lib/support/json.h"

enum { TRANSCRIPT_LIMIT = 1 << 20 };

struct Engine {
  const Settings *settings;
  EngineObserver observer;
  Cache *cache;
  Memo *memo;
  guint64 versions;
  bool ending;
  const char *search; // Its label, or null outside a search.
  double search_limit;
  char search_detail[128];
};

/// One job on its way along a plan.
typedef struct Journey {
  Engine *engine;
  const Plan *plan;
  GPtrArray *path;
  int next; // The step that the job reports next; past the path once it is at its query.
  int known;
  GString *transcript;
  Job *job;
  guint index; // In a batch.
} Journey;

Engine *engine_new(const Settings *settings, EngineObserver observer) {
  Engine *engine = g_new(Engine, 1);
  *engine = (Engine){
      .settings = settings, .observer = observer, .cache = cache_new(settings), .memo = memo_new()};
  return engine;
}

void engine_free(Engine *engine) {
  cache_free(engine->cache);
  memo_free(engine->memo);
  process_wait_for_freed();
  g_free(engine);
}

const Settings *engine_settings(const Engine *engine) {
  return engine->settings;
}

static int known_prefix(const Plan *plan, const GPtrArray *path) {
  int known = -1;
  EACH (const Node, node, path) {
    bool group_goes_on =
        known + 1 < plan_length(plan) && step_is_nested(plan_step(plan, known + 2));
    if (!node->result.review || (json_get_bool(node->result.review, "open") && !group_goes_on))
      break;
    known++;
  }
  return known;
}

int engine_known(Engine *engine, const Plan *plan) {
  g_autoptr(GPtrArray) path = cache_path(engine->cache, plan, plan_length(plan));
  return known_prefix(plan, path);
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

static bool at_query(const Journey *journey) {
  return !journey->path || journey->next >= (int)journey->path->len;
}

/// A step that is only being recomputed has had its say.
static void on_log(Span lines, void *data) {
  Journey *journey = data;
  const Engine *engine = journey->engine;
  if (!at_query(journey) && journey->next <= journey->known)
    return;
  if (!at_query(journey) && journey->transcript->len + lines.length <= TRANSCRIPT_LIMIT)
    text_append(lines, journey->transcript);
  if (!engine->search)
    engine->observer.log(lines, journey->plan ? journey->plan->source : NULL,
                         engine->observer.data);
}

static void on_tick(const Job *job, void *data) {
  const Journey *journey = data;
  const Engine *engine = journey->engine;
  const JobStatus *status = job->status;
  g_autofree char *text =
      engine->search
          ? g_strdup_printf("%s %s %.95s", engine->search, engine->search_detail, status->pass)
      : status->step && journey->plan
          ? g_strdup_printf("step %d of %d: %.95s%.47s", status->step, plan_length(journey->plan),
                            status->pass, status->activity)
          : g_strndup(status->activity, sizeof status->activity);
  engine->observer.progress(text, engine->observer.data);
}

static void journey_clear(Journey *journey) {
  g_clear_pointer(&journey->job, job_free);
  g_clear_pointer(&journey->path, g_ptr_array_unref);
  if (journey->transcript)
    g_string_free(g_steal_pointer(&journey->transcript), true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Journey, journey_clear)

static void journey_init(Journey *journey, Engine *engine, const Plan *plan, int step) {
  *journey = (Journey){.engine = engine, .plan = plan, .transcript = g_string_new(NULL)};
  if (plan) {
    journey->path = cache_path(engine->cache, plan, step);
    journey->known = known_prefix(plan, journey->path);
  }
}

static Node *node_at(const Journey *journey, int step) {
  return journey->path->pdata[step];
}

static json_t *json_address(const void *address) {
  return json_integer((json_int_t)(uintptr_t)address);
}

static json_t *request_new(const Journey *journey, int from, const Question *question) {
  json_t *request = json_object();
  const Plan *plan = journey->plan;
  if (plan && from < 0)
    json_object_set_new(request, "source", json_address(plan->source));
  json_object_set_new(request, "wrapped", json_boolean(!plan || plan_wraps_in_module(plan)));
  if (plan && MAX(from, 0) < (int)journey->path->len - 1)
    json_object_set_new(request, "recipe",
                        plan_recipe(plan, MAX(from, 0), (int)journey->path->len - 1));
  if (question) {
    json_object_set_new(request, "query", json_address((const void *)question->query));
    json_object_set(request, "arguments", question->arguments);
  }
  return request;
}

static double shorter(double a, double b) {
  return a > 0 && (b <= 0 || a < b) ? a : b;
}

/// Starts the job from the nearest living checkpoint.
static bool depart(Journey *journey, const Question *question, GError **error) {
  Engine *engine = journey->engine;
  if (!interrupt_check(error))
    return false;
  for (int from = journey->plan ? journey->known : -1; !journey->job; from--) {
    Node *node = from < 0 ? NULL : node_at(journey, from);
    if (node && !node->checkpoint)
      continue;
    journey->next = from + 1;
    journey->job = job_start(node ? node->checkpoint : NULL, request_new(journey, from, question),
                             engine->settings, error);
    if (*error)
      return false;
    if (node)
      (journey->job ? cache_touch : cache_drop_checkpoint)(engine->cache, node);
  }
  Job *job = journey->job;
  job->on_log = on_log;
  job->on_tick = on_tick;
  job->data = journey;
  job->time_limit =
      shorter(job->time_limit,
              question && question->time_limit > 0 ? question->time_limit : engine->search_limit);
  return true;
}

static void record(Journey *journey, const json_t *times, json_t *review) {
  StepResult *result = &node_at(journey, journey->next)->result;
  result->failed = false;
  if (journey->next > journey->known) {
    node_at(journey, journey->next)->version = ++journey->engine->versions;
    json_decref(result->review);
    json_decref(result->passes);
    result->review = json_incref(review);
    result->passes = json_incref(json_object_get(times, "passes"));
    result->seconds = json_get_number(times, "seconds");
    if (result->transcript)
      g_string_free(result->transcript, true);
    result->transcript = journey->transcript->len ? g_string_new(journey->transcript->str) : NULL;
  }
  g_string_truncate(journey->transcript, 0);
}

/// Hears of the next step, and keeps the checkpoint that comes with it.
static bool hear_step(Journey *journey, GError **error) {
  int socket = -1;
  g_autoptr(json_t) message = job_receive(journey->job, &socket, error);
  if (!message)
    return false;
  if (socket < 0 && json_object_get(message, "pid"))
    return fail(error, FAILURE_IO, "cannot keep a checkpoint: too many files are open");
  g_autoptr(Job) fork =
      socket < 0 ? NULL : job_adopt(journey->job, json_get_int(message, "pid"), socket);
  g_autoptr(json_t) carrier =
      json_object_get(message, "review") ? json_incref(message) : job_receive(fork, NULL, error);
  if (!carrier) {
    failure_detail(*error)->step = journey->next;
    failure_advise(error, "this happened while verifying");
    return false;
  }
  json_t *review = json_object_get(carrier, "review");
  if (json_object_get(review, "invalid")) {
    journey->known = -1;
    on_log(span_of(json_get_string(review, "invalid")), journey);
    return runner_refuse(review, journey->next, error);
  }
  record(journey, json_object_get(message, "times"), review);
  Cache *cache = journey->engine->cache;
  Node *node = node_at(journey, journey->next++);
  if ((fork || json_get_bool(message, "stay")) && !journey->engine->ending) {
    json_int_t dirtied =
        json_integer_value(json_object_get(message, "dirtied")) +
        (carrier == message ? 0 : json_integer_value(json_object_get(carrier, "dirtied")));
    cache_add_checkpoint(
        cache, node, job_release(fork ? g_steal_pointer(&fork) : g_steal_pointer(&journey->job)),
        dirtied);
    cache_trim(cache, node);
  }
  return true;
}

static bool hear_answer(Journey *journey, Reply *reply, GError **error) {
  g_autoptr(json_t) message = job_receive(journey->job, NULL, error);
  reply->value = json_incref(json_object_get(message, "answer"));
  reply->text = file_map(journey->job->out);
  return message && (reply->text || fail_errno(error, "read the job's output"));
}

/// Whether a worker was killed by neither the shell nor its own doing, so that it is worth another
/// try.
static bool was_killed(const GError *failure) {
  return failure_detail(failure)->signal == SIGKILL;
}

static bool travel(Engine *engine, const Plan *plan, int step, const Question *question,
                   Reply *reply, GError **error) {
  for (int attempt = 1;; attempt++) {
    g_autoptr(GError) failure = NULL;
    g_auto(Journey) journey;
    journey_init(&journey, engine, plan, step);
    bool ok = depart(&journey, question, &failure);
    while (ok && !at_query(&journey))
      ok = hear_step(&journey, &failure);
    if (ok && (!question || hear_answer(&journey, reply, &failure)))
      return true;
    if (was_killed(failure) && attempt < 3 && !(question && question->has_effects)) {
      if (reply)
        reply_clear(reply);
      continue;
    }
    if (!at_query(&journey) && failure_is_from_pass(failure)) {
      StepResult *result = &node_at(&journey, journey.next)->result;
      result->failed = true;
      result->failure = failure_kind(failure);
    }
    engine_name_step(plan, &failure);
    return fail_with(error, &failure);
  }
}

bool engine_reach(Engine *engine, const Plan *plan, int step, GError **error) {
  g_autoptr(GPtrArray) path = cache_path(engine->cache, plan, step);
  return known_prefix(plan, path) == step || travel(engine, plan, step, NULL, NULL, error);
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
  return (known_prefix(question->plan, path) == question->step &&
          ((const Node *)path->pdata[question->step])->checkpoint) ||
         travel(engine, question->plan, question->step, NULL, NULL, error);
}

/// What a question's reply is remembered under; null if it cannot be.
static char *memo_key(Engine *engine, const Question *question) {
  if (!question->repeatable)
    return NULL;
  g_autoptr(GPtrArray) path = cache_path(engine->cache, question->plan, question->step);
  g_autofree char *arguments = json_to_line(question->arguments);
  if (known_prefix(question->plan, path) < question->step)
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
  bool ok = depart(journey, question, &failure);
  while (ok && !at_query(journey)) // The checkpoint had died.
    ok = hear_step(journey, &failure);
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
    hear_answer(journey, &reply, &failure);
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

void engine_tidy(Engine *engine) {
  cache_collect(engine->cache);
  cache_trim(engine->cache, NULL);
  allocator_release();
  process_reap();
}
