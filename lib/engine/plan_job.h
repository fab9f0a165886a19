// Inside the engine: one job on its way along a plan, and what its messages add to the cache.
#ifndef MLIRSH_ENGINE_PLAN_JOB_H
#define MLIRSH_ENGINE_PLAN_JOB_H

#include "lib/engine/engine.h"
#include "lib/engine/job.h"
#include "lib/engine/memo.h"

struct Engine {
  const Settings *settings;
  EngineObserver observer;
  Cache *cache;
  Memo *memo;
  GHashTable *files_read; ///< The path of each file that a job has read.
  bool ending;
  const char *quiet_label; ///< Null outside a QuietScope.
  double quiet_limit;
  double strict_limit;
  double deadline; // Or 0.
  char quiet_detail[128];
};

/// Makes sure that a question has a checkpoint at its step, or a desk.
bool engine_ensure_checkpoint(Engine *engine, const Question *question, GError **error);
/// The desk that can answer a question now, or null.
Node *engine_find_desk(Engine *engine, const Question *question);
bool engine_recall(Engine *engine, const Question *question, Reply *reply);
void engine_remember(Engine *engine, const Question *question, const Reply *reply);

/// A job that runs a plan's steps from the nearest checkpoint on, and then perhaps a query.
typedef struct PlanJob {
  Engine *engine;
  const Plan *plan; ///< Null for a query that needs no module.
  GPtrArray *path;
  int next;  ///< The step that the job reports next; past the path once it is at its query.
  int known; ///< The last step whose result was known at the start.
  GString *transcript;
  double step_seconds; ///< How long the step that was last heard of took, or ran before it failed.
  Job *job;
  QueryName query;
  char *premise; ///< Of the desk that the job is to become, or null.
  double started;
  guint index; ///< In a batch.
} PlanJob;

void plan_job_init(PlanJob *plan_job, Engine *engine, const Plan *plan, int step);
void plan_job_clear(PlanJob *plan_job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlanJob, plan_job_clear)

/// Starts the job from the nearest living checkpoint. `question` may be null.
bool plan_job_start(PlanJob *plan_job, const Question *question, GError **error);

bool plan_job_at_query(const PlanJob *plan_job);

/// Hears of the next step, and keeps the checkpoint that comes with it.
bool plan_job_hear_step(PlanJob *plan_job, GError **error);
/// Marks the step that was being run as failed, if a pass is to blame.
void plan_job_note_failure(const PlanJob *self, const GError *failure);

/// Starts the job, and hears of all its steps.
bool plan_job_reach_query(PlanJob *plan_job, const Question *question, GError **error);
bool plan_job_hear_reply(PlanJob *plan_job, Reply *reply, GError **error);

#endif
