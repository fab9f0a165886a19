#include "lib/engine/plan_job.h"

#include "lib/protocol/slice.h"
#include "lib/support/file.h"
#include "lib/support/interrupt.h"

enum { TRANSCRIPT_LIMIT = 1 << 20 };

bool plan_job_at_query(const PlanJob *self) {
  return !self->path || self->next >= (int)self->path->len;
}

/// A step that is only being recomputed has had its say.
static void on_log(Span lines, void *data) {
  PlanJob *self = data;
  const Engine *engine = self->engine;
  if (!plan_job_at_query(self) && self->next <= self->known)
    return;
  if (!plan_job_at_query(self) && self->transcript->len + lines.length <= TRANSCRIPT_LIMIT)
    text_append(lines, self->transcript);
  if (!engine->quiet_label)
    engine->observer.log(lines, self->plan ? self->plan->source : NULL, engine->observer.data);
}

static char *describe_progress(const PlanJob *self, const JobStatus *status) {
  const Engine *engine = self->engine;
  if (engine->quiet_label)
    return g_strdup_printf("%s %s %.95s", engine->quiet_label, engine->quiet_detail, status->pass);
  if (status->step && self->plan)
    return g_strdup_printf("step %d of %d: %.95s%.47s", status->step, plan_length(self->plan),
                           status->pass, status->activity);
  return g_strndup(status->activity, sizeof status->activity);
}

static void on_tick(const Job *job, void *data) {
  const PlanJob *self = data;
  g_autofree char *text = describe_progress(self, job->status);
  self->engine->observer.progress(text, self->engine->observer.data);
}

void plan_job_clear(PlanJob *self) {
  g_clear_pointer(&self->job, job_free);
  g_clear_pointer(&self->premise, g_free);
  g_clear_pointer(&self->path, g_ptr_array_unref);
  if (self->transcript)
    g_string_free(g_steal_pointer(&self->transcript), true);
}

void plan_job_init(PlanJob *self, Engine *engine, const Plan *plan, int step) {
  *self = (PlanJob){.engine = engine, .plan = plan, .transcript = g_string_new(NULL)};
  if (plan) {
    self->path = cache_path(engine->cache, plan, step);
    self->known = cache_known_prefix(plan, self->path);
  }
}

static Node *node_at(const PlanJob *self, int step) {
  return self->path->pdata[step];
}

/// What a desk's work depends on; null if the query keeps none. No step has such a key.
static char *premise_of(const Question *question) {
  if (!question || !(query_table[question->query].traits & KEEPS_WORK))
    return NULL;
  const Field *first = query_table[question->query].request()->fields;
  g_autoptr(GString) bytes = record_encode(first->inner(), question->request);
  g_autofree char *text = g_base64_encode((const guchar *)bytes->str, bytes->len);
  return g_strdup_printf("\n%d %s", question->query, text);
}

Node *engine_find_desk(Engine *engine, const Question *question) {
  g_autofree char *premise = premise_of(question);
  g_autoptr(GPtrArray) path =
      premise ? cache_path(engine->cache, question->plan, question->step) : NULL;
  if (!path || cache_known_prefix(question->plan, path) < question->step)
    return NULL;
  Node *desk = cache_desk(engine->cache, path->pdata[question->step], premise);
  return desk->checkpoint ? desk : NULL;
}

/// Starts from `node`, which has the IR after step `from`; or from the shell if that is -1.
static Job *start_from(const PlanJob *self, const Node *node, int from, const Question *question,
                       GError **error) {
  const Plan *plan = self->plan;
  int first = MAX(from, 0), last = plan ? (int)self->path->len - 1 : 0;
  g_autoptr(Slice) slice = first < last ? slice_new(plan, first, last) : NULL;
  g_autoptr(GString) request =
      question ? record_encode(query_table[question->query].request(), question->request) : NULL;
  return job_start(node ? node->checkpoint : NULL,
                   (JobRequest){.source = plan && from < 0 ? plan->source : NULL,
                                .wrapped = !plan || plan_wraps_in_module(plan),
                                .slice = slice,
                                .query = self->query,
                                .is_last = self->engine->ending,
                                .stays = self->premise},
                   span_of_string(request), question ? question->sink : 0, self->engine->settings,
                   error);
}

static double shorter(double a, double b) {
  return a > 0 && (b <= 0 || a < b) ? a : b;
}

static bool try_start(PlanJob *self, Node *node, int from, const Question *question,
                      GError **error) {
  self->next = from + 1;
  self->job = start_from(self, node, from, question, error);
  if (node && self->job)
    cache_touch(self->engine->cache, node);
  else if (node && !*error)
    cache_drop_checkpoint(self->engine->cache, node);
  return !*error;
}

bool plan_job_start(PlanJob *self, const Question *question, GError **error) {
  Engine *engine = self->engine;
  if (!interrupt_check(error))
    return false;
  if (engine->deadline > 0 && clock_seconds() > engine->deadline)
    return fail(error, FAILURE_TIMEOUT, "ran out of time");
  self->query = question ? question->query : NO_QUERY;
  Node *desk = engine_find_desk(engine, question);
  if (desk && !try_start(self, desk, question->step, question, error))
    return false;
  self->premise = self->job ? NULL : premise_of(question);
  self->started = clock_seconds();
  for (int from = self->plan ? self->known : -1; !self->job; from--) {
    Node *node = from < 0 ? NULL : node_at(self, from);
    if ((!node || node->checkpoint) && !try_start(self, node, from, question, error))
      return false;
  }
  if (engine->ending) // They end while the job works, and leave it their pages.
    cache_drop_all_checkpoints(engine->cache);
  Job *job = self->job;
  job->files_read = engine->files_read;
  job->on_log = on_log;
  job->on_tick = on_tick;
  job->data = self;
  bool has_own_limit = question && question->time_limit > 0;
  job->time_limit =
      shorter(job->time_limit, has_own_limit ? question->time_limit : engine->quiet_limit);
  job->time_limit = shorter(job->time_limit, engine->strict_limit);
  job->deadline = engine->deadline;
  job->times_everything = engine->strict_limit > 0;
  return true;
}

static void record(PlanJob *self, const StepRun *run, const Census *census) {
  Node *node = node_at(self, self->next);
  node->result.failed = false;
  if (self->next > self->known)
    cache_record(self->engine->cache, node, run, census, self->transcript);
  g_string_truncate(self->transcript, 0);
}

static bool has_same_fault(const Census *earlier, const Census *census) {
  return earlier && earlier->is_open && g_strcmp0(earlier->cause, census->cause) == 0;
}

/// A group of nested steps is judged at its end, but the fault is that of the step where it began.
static bool refuse(PlanJob *self, const Census *census, GError **error) {
  self->known = -1;
  on_log(span_of(census->invalid), self);
  int guilty = self->next;
  while (guilty > 1 && has_same_fault(node_at(self, guilty - 1)->result.census, census))
    guilty--;
  fail_invalid(error, census, guilty);
  if (guilty < self->next)
    failure_advise(error, "the module is verified only after step %d, the last of the nested steps",
                   self->next);
  return false;
}

static void keep_checkpoint(const PlanJob *self, Node *node, Job *job, pid_t companion,
                            int64_t dirtied) {
  job->process->companion = companion;
  cache_add_checkpoint(self->engine->cache, node, job_release(job), dirtied);
  cache_trim(self->engine->cache, node);
}

bool plan_job_hear_step(PlanJob *self, GError **error) {
  int socket = -1;
  double started = clock_seconds();
  g_autoptr(JobMessage) message = job_receive(self->job, &socket, error);
  self->step_seconds =
      message ? message->run->seconds : MAX(clock_seconds() - started, self->job->elapsed);
  if (!message)
    return false;
  if (socket < 0 && message->checkpoint)
    return fail(error, FAILURE_IO, "cannot keep a checkpoint: too many files are open");

  g_autoptr(Job) fork = socket < 0 ? NULL : job_adopt(self->job, message->checkpoint, socket);
  g_autoptr(JobMessage) verdict = message->census ? NULL : job_receive(fork, NULL, error);
  if (!message->census && !verdict) {
    failure_detail(*error)->step = self->next;
    failure_advise(error, "this happened while verifying");
    return false;
  }
  const Census *census = verdict ? verdict->census : message->census;
  if (census->invalid)
    return refuse(self, census, error);

  record(self, message->run, census);
  Node *node = node_at(self, self->next++);
  int64_t dirtied = message->dirtied + (verdict ? verdict->dirtied : 0);
  if ((fork || message->stays) && !self->engine->ending)
    keep_checkpoint(self, node, fork ? g_steal_pointer(&fork) : g_steal_pointer(&self->job),
                    message->companion, dirtied);
  return true;
}

void plan_job_note_failure(const PlanJob *self, const GError *failure) {
  if (plan_job_at_query(self) || !failure_is_from_pass(failure))
    return;
  StepResult *result = &node_at(self, self->next)->result;
  result->failed = true;
  result->failure = failure_kind(failure);
  result->seconds_to_fail = self->step_seconds;
}

bool plan_job_reach_query(PlanJob *self, const Question *question, GError **error) {
  bool ok = plan_job_start(self, question, error);
  while (ok && !plan_job_at_query(self))
    ok = plan_job_hear_step(self, error);
  return ok;
}

static void keep_desk(PlanJob *self, const JobMessage *message) {
  Cache *cache = self->engine->cache;
  Node *node = node_at(self, (int)self->path->len - 1),
       *desk = cache_desk(cache, node, self->premise);
  cache_record(cache, desk, &(StepRun){clock_seconds() - self->started}, NULL, self->transcript);
  keep_checkpoint(self, desk, g_steal_pointer(&self->job), message->companion, message->dirtied);
}

bool plan_job_hear_reply(PlanJob *self, Reply *reply, GError **error) {
  g_autoptr(JobMessage) message = job_receive(self->job, NULL, error);
  reply->query = self->query;
  reply->record = message ? record_decode(query_table[self->query].reply(), message->reply) : NULL;
  reply->text = file_map(self->job->out);
  if (message && self->premise)
    keep_desk(self, message);
  return message && ((reply->record && reply->text) || fail_errno(error, "read the job's output"));
}
