// The shell's side of a running job: starting it, watching its limits, and hearing how it ends.
#ifndef MLIRSH_ENGINE_JOB_H
#define MLIRSH_ENGINE_JOB_H

#include "lib/protocol/messages.h"
#include "lib/protocol/process.h"

typedef struct Job Job;

struct Job {
  Process *process;
  JobStatus *status;     ///< Null for a fork that verifies a step.
  int log;               ///< What it writes to standard output and error.
  int out;               ///< What its query writes.
  bool has_sink;         ///< That goes to a disk.
  off_t relayed;         ///< How much of the log has gone to `on_log`.
  double time_limit;     ///< For one step or activity; 0 for none.
  double deadline;       ///< For the whole job, by clock_seconds; or 0.
  bool times_everything; ///< Even parsing, printing and compiling.
  int64_t memory_limit;
  double elapsed; ///< In the present step or activity.
  int serial;
  bool stopped; ///< The shell killed it, for `stop_reason`.
  FailureKind stop_reason;
  GHashTable *files_read; ///< Gains the paths that it says it has read. May be null.
  void (*on_log)(Span lines, void *data);   ///< May be null.
  void (*on_tick)(const Job *, void *data); ///< Called now and then while it is waited for.
  void *data;
};

/// Starts a request, whose status it fills in, in a fork of `checkpoint`, or of the shell if
/// that is null. Returns null with no error if the checkpoint turns out to be dead.
/// `sink` is as in a Question.
Job *job_start(Process *checkpoint, JobRequest request, Span question, int sink,
               const Settings *settings, GError **error);

/// Watches a fork that `parent` announced.
Job *job_adopt(const Job *parent, pid_t pid, int socket);

/// Waits until one of the jobs has a message or has ended, and keeps all jobs within their limits.
Job *job_wait(Job *const *jobs, guint count);

/// The job's next message, once the log up to it is relayed. Null if the job failed or died.
JobMessage *job_receive(Job *job, int *fd, GError **error);

/// Ends the watch and hands over the process.
Process *job_release(Job *job);

void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

/// For a fork of the shell, whose jobs must share nothing with those of the shell.
void job_forget_all(void);

#endif
