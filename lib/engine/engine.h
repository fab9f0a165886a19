// Computes the IR at any step of any plan, in processes whose death costs nothing, and reuses what
// it can. See docs/architecture.md.
#ifndef MLIRSH_ENGINE_ENGINE_H
#define MLIRSH_ENGINE_ENGINE_H

#include "lib/engine/cache.h"
#include "lib/engine/question.h"
#include "lib/protocol/backend.h"
#include "lib/protocol/counts.h"
#include "lib/protocol/slice.h"

typedef struct Engine Engine;

typedef struct {
  /// Whole lines of a job's standard error, with diagnostic records (see
  /// lib/protocol/diagnostics.h).
  void (*log)(Span lines, const Source *source, void *data);
  /// What is being waited for; called many times a second.
  void (*progress)(const char *text, void *data);
  void *data;
} EngineObserver;

Engine *engine_new(const Settings *settings, EngineObserver observer);
void engine_free(Engine *engine);

const Settings *engine_settings(const Engine *engine);

/// Makes sure that the results of steps 0 to `step` are known.
bool engine_reach(Engine *engine, const Plan *plan, int step, GError **error);

/// The StepResults of steps 0 to `last`, known or not. Valid until engine_tidy or engine_forget.
GPtrArray *engine_results(Engine *engine, const Plan *plan, int last);

/// The last step up to which all results are known; -1 if not even the source's is.
int engine_known(Engine *engine, const Plan *plan);

/// The census at a step, computed if need be. It is borrowed, until the next step is run or the
/// results are dropped.
const Census *engine_census(Engine *engine, const Plan *plan, int step, GError **error);
/// The same, for the caller to keep.
Census *engine_census_copy(Engine *engine, const Plan *plan, int step, GError **error);

/// Different for each result that a step has ever had; 0 if it has none now.
guint64 engine_version(Engine *engine, const Plan *plan, int step);

/// Runs a query on the IR at a step.
bool engine_ask(Engine *engine, const Question *question, Reply *reply, GError **error);
/// The same, for a query of which only the text matters.
GBytes *engine_ask_text(Engine *engine, const Question *question, GError **error);

/// Within such a scope, what jobs print is kept from the user, and progress is shown under a label.
/// Each step gets at most `time_limit` seconds, if that is not 0. Scopes nest.
typedef struct {
  Engine *engine;
  const char *outer_label;
  double outer_limit;
} QuietScope;

QuietScope engine_begin_quiet(Engine *engine, const char *label, double time_limit);
void engine_end_quiet(QuietScope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QuietScope, engine_end_quiet)

/// Until it is set to 0, no step and no other part of a job may take longer, in any scope.
void engine_set_strict_limit(Engine *engine, double seconds);
/// The same for all jobs together, from now on. After that, each times out at once.
void engine_set_total_limit(Engine *engine, double seconds);
bool engine_has_total_limit(const Engine *engine);

/// Adds to the label of a quiet scope, as in "12 of 290".
void engine_report_progress(Engine *engine, const char *format, ...) G_GNUC_PRINTF(2, 3);

/// While this is on, no checkpoint is kept. It saves their upkeep in a script's last run.
void engine_set_ending(Engine *engine, bool ending);

/// So much of `set memory` is in use outside the engine.
void engine_set_aside(Engine *engine, int64_t bytes);

/// Drops what is known about a source, or about all if it is null.
void engine_forget(Engine *engine, const Source *source);

/// Drops the results of the steps that read a file which has changed since; with `all`, of every
/// step that read one. Call it between commands.
void engine_forget_readers(Engine *engine, bool all);
/// The set of the paths that steps and queries have read, borrowed.
GHashTable *engine_files_read(const Engine *engine);

/// Frees what is no longer needed. Call it between commands.
void engine_tidy(Engine *engine);

/// Puts "step 3, func.func(cse), " before the message of a failure that names a step.
void engine_name_step(const Plan *plan, GError **error);

/// Returns the one that it replaces.
EngineObserver engine_swap_observer(Engine *engine, EngineObserver observer);

#endif
