// Inside the engine: one job on its way along a plan, and what its messages add to the cache.
#ifndef MLIRSH_ENGINE_PLAN_JOB_H
#define MLIRSH_ENGINE_PLAN_JOB_H

#include "lib/engine/engine.h"
#include "lib/engine/job.h"

struct Engine {
  const Settings *settings;
  EngineObserver observer;
  Cache *cache;
  Memo *memo;
  GHashTable *files_read; ///< The path of each file that a step has read.
  bool ending;
  const char *search; ///< Its label, or null outside a search.
  double search_limit;
  char search_detail[128];
};

typedef struct Journey {
  Engine *engine;
  const Plan *plan; ///< Null for a query that needs no module.
  GPtrArray *path;
  int next;  ///< The step that the job reports next; past the path once it is at its query.
  int known; ///< The last step whose result was known at the start.
  GString *transcript;
  double step_seconds; ///< How long the step that was last heard of took, or ran before it failed.
  Job *job;
  guint index; ///< In a batch.
} Journey;

void journey_init(Journey *journey, Engine *engine, const Plan *plan, int step);
void journey_clear(Journey *journey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Journey, journey_clear)

/// Starts the job from the nearest living checkpoint. `question` may be null.
bool journey_depart(Journey *journey, const Question *question, GError **error);

bool journey_at_query(const Journey *journey);

/// Hears of the next step, and keeps the checkpoint that comes with it.
bool journey_hear_step(Journey *journey, GError **error);

bool journey_hear_answer(Journey *journey, Reply *reply, GError **error);

#endif
