// Jobs that run side by side, and jobs that pause.
#ifndef MLIRSH_ENGINE_BATCH_H
#define MLIRSH_ENGINE_BATCH_H

#include "lib/engine/engine.h"

/// Gets each answer, or the failure, as it comes. Returning false ends the batch.
typedef bool (*AnswerCallback)(guint index, Reply *reply, const GError *failure, void *data);

/// Runs queries side by side. It fails only if a step that one needs does, or on Ctrl-C.
bool engine_ask_all(Engine *engine, const Question *questions, guint count, AnswerCallback callback,
                    void *data, GError **error);

/// Runs the Plans side by side. `failures` has a place for each. It fails only on Ctrl-C.
bool engine_reach_all(Engine *engine, const GPtrArray *plans, GError **failures, GError **error);

/// A job whose query pauses, and waits for the shell.
typedef struct PlanJob PausedJob;

/// Either the job and what it said at its first pause, or its failure.
typedef struct {
  PausedJob *job;
  Pause pause;
  GError *failure;
} FirstPause;

/// Starts such queries side by side, and waits for the first pause of each. It fails as
/// engine_ask_all does. The caller frees what is in `pauses`, even then.
bool engine_start_paused(Engine *engine, const Question *questions, guint count, FirstPause *pauses,
                         GError **error);
pid_t paused_job_pid(const PausedJob *job);
/// Lets it go on, and gives what it says at its next pause.
bool paused_job_resume(PausedJob *job, Resumption order, Pause *pause, GError **error);
/// Lets it go on alone, writing to the shell's own standard error. It is no longer watched.
void paused_job_let_go(PausedJob *job);
void paused_job_free(PausedJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PausedJob, paused_job_free)

#endif
