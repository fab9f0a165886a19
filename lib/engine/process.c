#include "lib/engine/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/support/file.h"

static pid_t shell;
static GHashTable *unreaped; // Each pid's Process; null once that is freed.

pid_t process_shell_pid(void) {
  return shell;
}

/// glibc has no fork that takes flags. Like its fork, this has the kernel update the thread id that
/// glibc caches. Fork handlers only take and release locks, which one thread does not need.
static pid_t fork_sibling(void) {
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

pid_t process_fork(void) {
  if (!shell)
    shell = getpid();
  fflush(NULL);
  pid_t pid = getpid() == shell ? fork() : fork_sibling();
  if (pid == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != shell))
    _exit(1);
  return pid;
}

Process *process_adopt(pid_t pid, int socket) {
  Process *process = g_new(Process, 1);
  *process = (Process){.pid = pid, .socket = socket};
  unreaped = unreaped ?: g_hash_table_new(NULL, NULL);
  g_hash_table_insert(unreaped, GINT_TO_POINTER(pid), process);
  return process;
}

void process_kill(const Process *process) {
  if (!process->reaped)
    kill(process->pid, SIGKILL);
}

static bool reap(pid_t which, int options) {
  int status = 0;
  pid_t pid = 0;
  do
    pid = waitpid(which, &status, options);
  while (pid < 0 && errno == EINTR);
  Process *process = pid > 0 ? g_hash_table_lookup(unreaped, GINT_TO_POINTER(pid)) : NULL;
  if (process) {
    process->reaped = true;
    process->status = status;
  }
  g_hash_table_remove(unreaped, GINT_TO_POINTER(pid > 0 ? pid : which));
  return pid > 0;
}

int process_wait(Process *process) {
  if (!process->reaped)
    reap(process->pid, 0);
  return process->status;
}

void process_free(Process *process) {
  process_kill(process);
  if (!process->reaped)
    g_hash_table_insert(unreaped, GINT_TO_POINTER(process->pid), NULL);
  file_close(&process->socket);
  g_free(process);
}

void process_reap(void) {
  while (unreaped && reap(-1, WNOHANG))
    continue;
}

void process_wait_for_freed(void) {
  g_autoptr(GList) pids = unreaped ? g_hash_table_get_keys(unreaped) : NULL;
  for (const GList *pid = pids; pid; pid = pid->next)
    if (!g_hash_table_lookup(unreaped, pid->data))
      reap(GPOINTER_TO_INT(pid->data), 0);
}

void process_move_to_core(int core) {
  cpu_set_t allowed, one;
  CPU_ZERO(&one);
  CPU_SET(core, &one);
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
      sched_setaffinity(0, sizeof one, &one) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
}

/// The number after `key` in a file under /proc, in bytes.
static int64_t read_kilobytes(pid_t pid, const char *file, const char *key) {
  char path[64], text[2048];
  g_snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
  AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t length = fd < 0 ? 0 : read(fd, text, sizeof text - 1);
  text[MAX(length, 0)] = '\0';
  const char *found = strstr(text, key);
  return found ? strtoll(found + strlen(key), NULL, 10) * 1024 : 0;
}

int64_t process_own_memory(pid_t pid) {
  return read_kilobytes(pid, "status", "RssAnon:");
}

int64_t process_shared_memory(pid_t pid) {
  return read_kilobytes(pid, "smaps_rollup", "Pss_Anon:");
}
