// Forking, and dying with another process, for both sides. It needs only libc.
#ifndef MLIRSH_AGENT_SIBLING_H
#define MLIRSH_AGENT_SIBLING_H

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/// A fork with the same parent, of a process that has no threads. glibc has no fork that takes
/// flags. Like its fork, this has the kernel update the thread id that glibc caches. Fork handlers
/// only take and release locks, which one thread does not need.
static inline pid_t fork_sibling(void) {
  pid_t *thread_id = NULL;
  unsigned long flags = CLONE_PARENT | SIGCHLD;
  if (prctl(PR_GET_TID_ADDRESS, &thread_id) == 0 && thread_id)
    flags |= CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID;
#ifdef __x86_64__
  return (pid_t)syscall(SYS_clone, flags, NULL, NULL, thread_id, NULL);
#else
  return (pid_t)syscall(SYS_clone, flags, NULL, NULL, NULL, thread_id);
#endif
}

/// Has the kernel kill `victim`, a process or if negative a group, as soon as `fd` can be read or
/// its other end closes. Clearing O_ASYNC undoes that.
static inline void file_die_with(int fd, int victim) {
  fcntl(fd, F_SETOWN, victim);
  fcntl(fd, F_SETSIG, SIGKILL);
  fcntl(fd, F_SETFL, O_ASYNC);
}

#endif
