#include "lib/engine/batch.h"

#include <signal.h>
#include <unistd.h>

#include "lib/engine/plan_job.h"
#include "lib/protocol/channel.h"
#include "lib/support/interrupt.h"

typedef struct Batch Batch;
struct Batch {
  Engine *engine;
  guint count;
  /// Starts the job for an index, or deals with it at once and leaves `plan_job` without a job.
  bool (*start)(Batch *batch, guint index, PlanJob *plan_job, GError **error);
  /// Takes a job's next message. True if the batch is done with the job; it may then steal it.
  bool (*hear)(Batch *batch, PlanJob **plan_job);
  bool is_ended;

  const Question *questions;
  AnswerCallback callback;
  void *data;
  const GPtrArray *plans;
  GError **failures;
  FirstPause *pauses;
};

void paused_job_free(PausedJob *self) {
  plan_job_clear(self);
  g_free(self);
}

static guint width_of(const Batch *batch) {
  return MIN(batch->count, (guint)settings_parallel_jobs(batch->engine->settings));
}

static void share_memory(const Batch *batch, const PlanJob *plan_job) {
  plan_job->job->memory_limit /= MIN(width_of(batch), 4);
}

static PlanJob *take_next_ready(GPtrArray *running) {
  g_autoptr(GPtrArray) jobs = g_ptr_array_new();
  EACH (const PlanJob, plan_job, running)
    g_ptr_array_add(jobs, plan_job->job);
  guint index = 0;
  g_ptr_array_find(jobs, job_wait((Job *const *)jobs->pdata, jobs->len), &index);
  return g_ptr_array_steal_index(running, index);
}

static bool run_batch(Batch *batch, GError **error) {
  g_autoptr(GPtrArray) running = g_ptr_array_new_with_free_func((GDestroyNotify)paused_job_free);
  for (guint next = 0; !batch->is_ended && (next < batch->count || running->len);) {
    g_autoptr(PausedJob) plan_job = NULL;
    bool is_running = false;
    if (next < batch->count && running->len < width_of(batch)) {
      plan_job = g_new0(PlanJob, 1);
      if (!batch->start(batch, next, plan_job, error))
        return false;
      plan_job->index = next++;
      is_running = plan_job->job != NULL;
    } else {
      plan_job = take_next_ready(running);
      is_running = !batch->hear(batch, &plan_job);
    }
    if (is_running)
      g_ptr_array_add(running, g_steal_pointer(&plan_job));
    if (!interrupt_check(error))
      return false;
  }
  return true;
}

/// Starts a job that goes straight to its query, unless the checkpoint has just died.
static bool start_query(Batch *batch, guint index, PlanJob *plan_job, GError **error) {
  const Question *question = &batch->questions[index];
  if (!engine_ensure_checkpoint(batch->engine, question, error))
    return false;
  plan_job_init(plan_job, batch->engine, question->plan, question->step);
  return plan_job_reach_query(plan_job, question, error);
}

static bool recall_or_start(Batch *batch, guint index, PlanJob *plan_job, GError **error) {
  g_auto(Reply) reply = {0};
  if (engine_recall(batch->engine, &batch->questions[index], &reply))
    batch->is_ended = !batch->callback(index, &reply, NULL, batch->data);
  else if (start_query(batch, index, plan_job, error))
    share_memory(batch, plan_job);
  return !*error;
}

static bool hear_answer(Batch *batch, PlanJob **plan_job) {
  guint index = (*plan_job)->index;
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  plan_job_hear_reply(*plan_job, &reply, &failure);
  engine_remember(batch->engine, &batch->questions[index], &reply);
  g_clear_pointer(plan_job, paused_job_free);
  batch->is_ended = interrupt_requested() || !batch->callback(index, &reply, failure, batch->data);
  return true;
}

bool engine_ask_all(Engine *engine, const Question *questions, guint count, AnswerCallback callback,
                    void *data, GError **error) {
  Batch batch = {.engine = engine,
                 .count = count,
                 .start = recall_or_start,
                 .hear = hear_answer,
                 .questions = questions,
                 .callback = callback,
                 .data = data};
  return run_batch(&batch, error);
}

static bool start_plan(Batch *batch, guint index, PlanJob *plan_job, GError **error) {
  const Plan *plan = batch->plans->pdata[index];
  plan_job_init(plan_job, batch->engine, plan, plan_length(plan));
  if (plan_job->known < plan_length(plan) && plan_job_start(plan_job, NULL, error))
    share_memory(batch, plan_job);
  return !*error;
}

/// Alone, a plan has all the memory and all the open files. engine_reach also recovers from stale
/// checkpoints, and from a job that was killed from outside.
static bool may_pass_alone(const Batch *batch, const GError *failure) {
  FailureKind kind = failure_kind(failure);
  if (kind == FAILURE_STALE || failure_detail(failure)->signal == SIGKILL)
    return true;
  return width_of(batch) > 1 && (kind == FAILURE_MEMORY || kind == FAILURE_IO);
}

static bool hear_step(Batch *batch, PlanJob **plan_job) {
  GError **failure = &batch->failures[(*plan_job)->index];
  if (plan_job_hear_step(*plan_job, failure))
    return plan_job_at_query(*plan_job);
  if (!may_pass_alone(batch, *failure))
    plan_job_note_failure(*plan_job, *failure);
  engine_name_step((*plan_job)->plan, failure);
  return true;
}

bool engine_reach_all(Engine *engine, const GPtrArray *plans, GError **failures, GError **error) {
  Batch batch = {.engine = engine,
                 .count = plans->len,
                 .start = start_plan,
                 .hear = hear_step,
                 .plans = plans,
                 .failures = failures};
  if (!run_batch(&batch, error))
    return false;
  for (guint i = 0; i < plans->len; i++)
    if (failures[i] && may_pass_alone(&batch, failures[i])) {
      g_clear_error(&failures[i]);
      engine_reach(engine, plans->pdata[i], plan_length(plans->pdata[i]), &failures[i]);
    }
  return interrupt_check(error);
}

static bool await_pause(PausedJob *self, Pause *pause, GError **error) {
  g_autoptr(JobMessage) message = job_receive(self->job, NULL, error);
  if (message)
    *pause = *message->pause;
  return message;
}

static bool hear_pause(Batch *batch, PlanJob **plan_job) {
  FirstPause *first = &batch->pauses[(*plan_job)->index];
  if (await_pause(*plan_job, &first->pause, &first->failure))
    first->job = g_steal_pointer(plan_job);
  return true;
}

bool engine_start_paused(Engine *engine, const Question *questions, guint count, FirstPause *pauses,
                         GError **error) {
  Batch batch = {.engine = engine,
                 .count = count,
                 .start = start_query,
                 .hear = hear_pause,
                 .questions = questions,
                 .pauses = pauses};
  return run_batch(&batch, error);
}

pid_t paused_job_pid(const PausedJob *self) {
  return self->job->process->pid;
}

bool paused_job_resume(PausedJob *self, Resumption order, Pause *pause, GError **error) {
  channel_send(self->job->process->socket, Resumption_type(), &order, NULL, 0);
  return await_pause(self, pause, error);
}

void paused_job_let_go(PausedJob *self) {
  channel_send(self->job->process->socket, Resumption_type(), NULL, &(int){STDERR_FILENO}, 1);
}
