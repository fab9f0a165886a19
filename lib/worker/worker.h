// The far side of the engine: what jobs and checkpoints do.
//
// A request has "status" (the address of its JobStatus) and any of, in the order that they are
// done:
//   "source"  the address of a Source to load, with "wrapped"; only in a job that the shell forks
//   "recipe"  steps to run
//   "query"   the address of a Query, with "arguments"
// Addresses mean the same in every worker, as all are forks of the shell.
//
// For the source and for each step the job sends a message with "step", "times", "log" (how much it
// has written to standard error) and either "review" or a promise of one: the "pid" and socket of a
// fork that will send the review. Such a fork then waits as a checkpoint; so does the job itself
// when it says "stay"; "dirtied" bounds the memory that such a checkpoint adds. The last message
// has "answer" or "failure".
#ifndef MLIRSH_WORKER_WORKER_H
#define MLIRSH_WORKER_WORKER_H

#include "lib/support/base.h"

enum { WORKER_SOCKET, WORKER_LOG, WORKER_OUT, WORKER_FD_COUNT };

/// Turns a fresh fork of the shell into a job.
G_GNUC_NORETURN void worker_main(json_t *request, const int fds[WORKER_FD_COUNT]);

/// For a query that waits for the shell: sends `message`, which it takes, and gives the answer.
/// A descriptor that comes with it becomes standard output and error.
json_t *worker_pause(json_t *message);

#endif
