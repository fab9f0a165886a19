// Worker processes. Whoever forks one, it is the shell's own child: the shell learns how each
// ended, and the kernel kills them all when the shell dies.
#ifndef MLIRSH_PROTOCOL_PROCESS_H
#define MLIRSH_PROTOCOL_PROCESS_H

#include <sys/types.h>

#include "lib/support/base.h"

/// The shell's handle on a worker.
typedef struct {
  pid_t pid;
  pid_t companion; ///< The process that holds its IR and dies with it, or 0.
  int socket;
  bool reaped;
  int status;
} Process;

/// Forks a worker, from the shell or from a worker that has no threads. Returns as fork does.
pid_t process_fork(void);

pid_t process_shell_pid(void);

/// Takes charge of a worker and of the socket that leads to it.
Process *process_adopt(pid_t pid, int socket);

void process_kill(const Process *process);

/// Waits for it to end, and gives its status.
int process_wait(Process *process);

/// Kills it. It is reaped later, so that nobody waits for its memory to be freed.
void process_free(Process *process);

/// Reaps the workers that have ended. No job may be running, since one that is reaped before the
/// shell has adopted it would leave a stale pid.
void process_reap(void);

/// Waits until every worker that was freed is gone.
void process_wait_for_freed(void);

/// Moves the calling thread, and leaves it and the threads that it starts free to move again.
void process_move_to_core(int core);

/// Resident memory that no file backs.
int64_t process_own_memory(pid_t pid);

/// Its share of the memory that it holds with others (PSS). This takes milliseconds.
int64_t process_shared_memory(pid_t pid);

/// Whether it and the programs that it has started, with their output, hold more than `limit`.
bool process_exceeds(pid_t pid, int64_t limit);

/// For a fork of the shell that is to have workers of its own.
void process_become_shell(void);

#endif
