#include "lib/engine/plan_job.h"

#include "lib/support/file.h"
#include "lib/support/file_trace.h"
#include "lib/support/interrupt.h"
#include "lib/support/json.h"
#include "lib/worker/ir/runner.h"

enum { TRANSCRIPT_LIMIT = 1 << 20 };

bool journey_at_query(const Journey *journey) {
  return !journey->path || journey->next >= (int)journey->path->len;
}

/// A step that is only being recomputed has had its say.
static void on_log(Span lines, void *data) {
  Journey *journey = data;
  const Engine *engine = journey->engine;
  if (!journey_at_query(journey) && journey->next <= journey->known)
    return;
  if (!journey_at_query(journey) && journey->transcript->len + lines.length <= TRANSCRIPT_LIMIT)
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

void journey_clear(Journey *journey) {
  g_clear_pointer(&journey->job, job_free);
  g_clear_pointer(&journey->path, g_ptr_array_unref);
  if (journey->transcript)
    g_string_free(g_steal_pointer(&journey->transcript), true);
}

void journey_init(Journey *journey, Engine *engine, const Plan *plan, int step) {
  *journey = (Journey){.engine = engine, .plan = plan, .transcript = g_string_new(NULL)};
  if (plan) {
    journey->path = cache_path(engine->cache, plan, step);
    journey->known = cache_known_prefix(plan, journey->path);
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

bool journey_depart(Journey *journey, const Question *question, GError **error) {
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

static void record(Journey *journey, json_t *times, json_t *review) {
  Node *node = node_at(journey, journey->next);
  node->result.failed = false;
  if (journey->next > journey->known)
    cache_record(journey->engine->cache, node, times, review, journey->transcript);
  file_trace_list(json_object_get(times, "reads"), journey->engine->files_read);
  g_string_truncate(journey->transcript, 0);
}

/// A group of nested steps is judged at its end, but the fault is that of the step where it began.
static bool refuse(const Journey *journey, const json_t *review, GError **error) {
  int guilty = journey->next;
  while (guilty > 1 && node_at(journey, guilty - 1)->is_open &&
         json_equal(json_object_get(node_at(journey, guilty - 1)->result.review, "cause"),
                    json_object_get(review, "cause")))
    guilty--;
  runner_refuse(review, guilty, error);
  if (guilty < journey->next)
    failure_advise(error, "the module is verified only after step %d, the last of the nested steps",
                   journey->next);
  return false;
}

bool journey_hear_step(Journey *journey, GError **error) {
  int socket = -1;
  double started = clock_seconds();
  g_autoptr(json_t) message = job_receive(journey->job, &socket, error);
  journey->step_seconds = message ? json_get_number(json_object_get(message, "times"), "seconds")
                                  : MAX(clock_seconds() - started, journey->job->elapsed);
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
    return refuse(journey, review, error);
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

bool journey_hear_answer(Journey *journey, Reply *reply, GError **error) {
  g_autoptr(json_t) message = job_receive(journey->job, NULL, error);
  reply->value = json_incref(json_object_get(message, "answer"));
  reply->text = file_map(journey->job->out);
  return message && (reply->text || fail_errno(error, "read the job's output"));
}
