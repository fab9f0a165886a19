// Trying steps on the IR, each try in a throwaway fork.
#ifndef MLIRSH_LOWER_TRIAL_H
#define MLIRSH_LOWER_TRIAL_H

#include "lib/engine/engine.h"
#include "lib/pipeline/catalog.h"

typedef struct {
  GPtrArray *steps;
  char *text;       ///< As `add` takes it.
  const char *pass; ///< The name of its first pass, borrowed from the steps.
  Census *census;   ///< After the steps; null until they have succeeded.
  GError *failure;
} Trial;

/// Takes the reference to `steps`.
Trial *trial_new(const Plan *plan, GPtrArray *steps);

GPtrArray *trials_new(void);

/// The steps of a pipeline, each nested on every op of the census that its pass can run on. Null if
/// a pass is unknown or has nowhere to run.
GPtrArray *trial_place(const Plan *plan, const char *pipeline, const Census *census);

/// Adds a trial for a pipeline, if it has somewhere to run.
void trials_add(GPtrArray *trials, const Plan *plan, const char *pipeline, const Census *census);

/// How long a pass may take on IR of this size before a search gives up on it.
double trial_time_limit(const Engine *engine, const Plan *plan, const Census *census);
/// A step that is wanted, and not merely tried, gets this many times as long.
enum { WANTED_STEP_FACTOR = 5 };

/// Runs the trials on the result of `plan`, on every core. `done`, if given, hears of each and can
/// end the rest by returning false. It fails only on Ctrl-C or if the plan does.
bool trials_run(Engine *engine, const Plan *plan, const GPtrArray *trials,
                bool (*done)(Trial *, void *), void *data, GError **error);

#endif
