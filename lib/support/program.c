#include "lib/support/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/sibling.h"
#include "lib/support/error.h"
#include "lib/support/file.h"
#include "lib/support/interrupt.h"
#include "lib/support/suspend.h"

enum { LIFELINE_FD = 9, TICK_MILLISECONDS = 20 };

static struct rlimit data_limit; // Zeros until it is kept.

void program_keep_data_limit(void) {
  getrlimit(RLIMIT_DATA, &data_limit);
}

void program_restore_data_limit(void) {
  if (data_limit.rlim_max)
    setrlimit(RLIMIT_DATA, &data_limit);
}

void program_result_clear(ProgramResult *result) {
  g_clear_pointer(&result->out, g_bytes_unref);
  g_clear_pointer(&result->err, g_bytes_unref);
}

static void set_up_foreground(gpointer unused G_GNUC_UNUSED) {
  interrupt_restore_defaults();
  program_restore_data_limit();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/// The program leads a group of its own, and the kernel kills that whole group as soon as the other
/// end of the lifeline pipe closes, however its holder ends.
static void set_up_background(gpointer lifeline) {
  set_up_foreground(NULL);
  setpgid(0, 0);
  file_die_with(*(const int *)lifeline, -getpid());
}

static bool start(const char *const *argv, GSpawnChildSetupFunc set_up, gpointer data,
                  const int standard[3], const int *from, const int *to, size_t count, GPid *pid,
                  GError **error) {
  g_autoptr(GError) failure = NULL;
  if (g_spawn_async_with_pipes_and_fds(
          NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, set_up, data,
          standard[0], standard[1], standard[2], from, to, count, pid, NULL, NULL, NULL, &failure))
    return true;
  const char *reason = strrchr(failure->message, '(');
  return fail(error, FAILURE_IO, "cannot start %s %s", argv[0], reason ?: failure->message);
}

/// Waits for the leader of a group. The group follows this process through Ctrl-Z and Ctrl-C.
static void await_group(pid_t leader, int *status) {
  suspend_include(leader);
  AUTO_CLOSE int ended = (int)syscall(SYS_pidfd_open, leader, 0);
  while (waitpid(leader, status, WNOHANG) == 0) {
    interrupt_listen();
    if (interrupt_requested())
      kill(-leader, SIGKILL);
    poll(&(struct pollfd){ended, POLLIN, 0}, 1, TICK_MILLISECONDS);
  }
  suspend_forget(leader);
}

bool program_capture(const char *const *argv, Span input, const Span *second_input,
                     ProgramResult *result, GError **error) {
  AUTO_CLOSE int in = file_in_memory(input, error);
  AUTO_CLOSE int second =
      in < 0 ? -1 : file_in_memory(second_input ? *second_input : (Span){0}, error);
  AUTO_CLOSE int out = second < 0 ? -1 : file_in_memory((Span){0}, error);
  AUTO_CLOSE int err = out < 0 ? -1 : file_in_memory((Span){0}, error);
  if (err < 0)
    return false;
  int lifeline[2];
  if (pipe2(lifeline, O_CLOEXEC) != 0)
    return fail_errno(error, "make a pipe");
  GPid pid = 0;
  bool ok = start(argv, set_up_background, lifeline, (int[]){in, out, err},
                  (int[]){second, lifeline[0]}, (int[]){3, LIFELINE_FD}, 2, &pid, error);
  if (ok)
    await_group(pid, &result->status);
  close(lifeline[1]); // This ends whatever the program left running.
  close(lifeline[0]);
  if (!ok || !interrupt_check(error))
    return false;
  result->out = file_map(out);
  result->err = file_map(err);
  return (result->out && result->err) || fail_errno(error, "read the output of %s", argv[0]);
}

bool program_start(const char *const *argv, const int fds[2], Resident *resident, GError **error) {
  AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  int lifeline[2];
  if (pipe2(lifeline, O_CLOEXEC) != 0)
    return fail_errno(error, "make a pipe");
  *resident = (Resident){.lifeline = lifeline[1]};
  bool ok = start(argv, set_up_background, lifeline, (int[]){null, null, null},
                  (int[]){fds[0], fds[1], lifeline[0]}, (int[]){3, 4, LIFELINE_FD}, 3,
                  &resident->leader, error);
  close(lifeline[0]);
  if (ok)
    suspend_include(resident->leader);
  else
    close(lifeline[1]);
  return ok;
}

void program_stop(Resident *resident) {
  if (!resident->leader)
    return;
  suspend_forget(resident->leader);
  close(resident->lifeline);
  waitpid(resident->leader, NULL, 0);
  *resident = (Resident){0};
}

bool program_run(const char *const *argv, int input_fd, int *status, GError **error) {
  GPid pid = 0;
  if (!start(argv, set_up_foreground, NULL, (int[]){input_fd, -1, -1}, NULL, NULL, 0, &pid, error))
    return false;
  // On a terminal Ctrl-C reaches the program too, and it decides what that means.
  AUTO_CLOSE int ended = (int)syscall(SYS_pidfd_open, pid, 0);
  while (waitpid(pid, status, WNOHANG) == 0) {
    interrupt_listen();
    if (poll(&(struct pollfd){ended, POLLIN, 0}, 1, TICK_MILLISECONDS) < 0 &&
        interrupt_requested() && !isatty(STDIN_FILENO))
      kill(pid, SIGINT);
  }
  return true;
}

char *program_describe_status(int status) {
  if (!WIFSIGNALED(status))
    return g_strdup_printf("exited with status %d", WEXITSTATUS(status));
  return g_strdup_printf("was killed by SIG%s (%s)", sigabbrev_np(WTERMSIG(status)) ?: "NAL",
                         g_strsignal(WTERMSIG(status)));
}

static const char *own_path;

void program_set_own_path(const char *path) {
  own_path = path;
}

char *program_installed_file(const char *relative) {
  g_autofree char *self = own_path ? g_strdup(own_path) : g_file_read_link("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname(self ?: "");
  // A program is in bin or two levels down in libexec; one that embeds the shell may be anywhere.
  EACH_STRING (prefix, STRINGS("..", "../..")) {
    g_autofree char *path = g_build_filename(folder, prefix, relative, NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
      return g_canonicalize_filename(path, NULL);
  }
  return g_build_filename(MLIRSH_PREFIX, relative, NULL);
}

char *program_runtime_library(const char *name) {
  g_autofree char *carried = program_installed_file(MLIRSH_CARRIED_RUNTIME);
  bool is_carried = g_file_test(carried, G_FILE_TEST_IS_DIR);
  return g_build_filename(is_carried ? carried : MLIRSH_RUNTIME_DIR, name, NULL);
}

char *program_quote(const char *word) {
  static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=./,:@";
  return *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
}
