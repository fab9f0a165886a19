#include "lib/protocol/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/sibling.h"
#include "lib/support/file.h"
#include "lib/support/program.h"

static pid_t shell;
static GHashTable *unreaped; // Each pid's Process; null once that is freed.

pid_t process_shell_pid(void) {
  return shell;
}

pid_t process_fork(void) {
  if (!shell) {
    shell = getpid();
    program_keep_data_limit();
  }
  fflush(NULL);
  pid_t pid = getpid() == shell ? fork() : fork_sibling();
  if (pid == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != shell))
    _exit(1);
  return pid;
}

void process_become_shell(void) {
  shell = getpid();
  unreaped = NULL;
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

static void add_children(pid_t pid, GArray *family) {
  g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
  g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);
  for (const char *thread = NULL; threads && (thread = g_dir_read_name(threads));) {
    g_autofree char *path = g_build_filename(folder, thread, "children", NULL), *list = NULL;
    if (!g_file_get_contents(path, &list, NULL, NULL))
      continue;
    char *rest = list;
    for (pid_t child = 0; (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
      g_array_append_val(family, child);
  }
}

/// What a program has printed into the files in memory, which have no name, that it was given.
static int64_t captured_output(pid_t pid) {
  int64_t size = 0;
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, fd);
    struct stat status;
    if (stat(path, &status) == 0 && !status.st_nlink)
      size += status.st_blocks * 512;
  }
  return size;
}

static int64_t total(const GArray *family, int64_t (*measure)(pid_t)) {
  int64_t sum = 0;
  for (guint i = 0; i < family->len; i++)
    sum += measure(g_array_index(family, pid_t, i));
  return sum;
}

bool process_exceeds(pid_t pid, int64_t limit) {
  if (process_own_memory(pid) > limit)
    return true;
  g_autoptr(GArray) family = g_array_new(false, false, sizeof(pid_t));
  add_children(pid, family);
  if (!family->len)
    return false;
  limit -= total(family, captured_output);
  for (guint i = 0; i < family->len; i++)
    add_children(g_array_index(family, pid_t, i), family);
  g_array_append_val(family, pid);
  // The quick measure counts twice what a fork shares with its parent.
  return total(family, process_own_memory) > limit && total(family, process_shared_memory) > limit;
}
