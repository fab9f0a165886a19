// How the shell starts a worker. This and setup.h are all that other folders see of lib/worker.
#ifndef MLIRSH_WORKER_WORKER_H
#define MLIRSH_WORKER_WORKER_H

#include "lib/protocol/channel.h"
#include "lib/protocol/messages.h"

/// Does in the shell, once, what each fork would otherwise do for itself.
void worker_prepare_fork(void);

/// Turns a fresh fork of the shell into a job.
G_GNUC_NORETURN void worker_main(const JobRequest *request, const int fds[JOB_FD_COUNT]);

#endif
