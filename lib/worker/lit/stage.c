#include "lib/worker/lit/stage.h"

#include <fcntl.h>
#include <seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/lit/text/parts.h"
#include "lib/pipeline/host.h"
#include "lib/protocol/channel.h"
#include "lib/support/file.h"
#include "lib/worker/mlir/Pass.h"

bool stage_refuse(GError **error, const char *format, ...) {
  FORMATTED(what, format);
  return fail(error, FAILURE_UNSUPPORTED, "filecheck cannot follow %s", what);
}

bool stage_read(const Stage *stage, const char *name, Span *contents, GError **error) {
  const GString *written = g_hash_table_lookup(stage->run->files, name);
  g_autoptr(GError) failure = NULL;
  g_hash_table_add(stage->run->read, g_strdup(name));
  if (strcmp(name, "-") == 0)
    *contents = stage->input;
  else if (written)
    *contents = (Span){written->str, written->len};
  else if (g_hash_table_contains(stage->run->files, name))
    return stage_refuse(error, "%s: rm or a program that failed has removed it", name);
  else if (strcmp(name, stage->run->path) == 0)
    *contents = stage->run->text;
  else if (strcmp(name, "/dev/null") == 0)
    *contents = span_of("");
  else if (host_config()->sandboxed)
    return stage_refuse(error, "%s: reading another file needs --mcp-allow-all", name);
  else
    *contents = span_of_bytes(file_read(name, &failure));
  return !failure || stage_refuse(error, "%s: %s", name, failure->message);
}

void stage_blame(Stage *stage, Span text, int line) {
  if (line <= 0 || lit_part_count(text) != lit_part_count(stage->run->text))
    return;
  int part = lit_part_of_line(text, line);
  g_array_append_val(stage->parts, part);
}

static bool add_rules(scmp_filter_ctx filter, uint32_t action, const char *const *calls) {
  EACH_STRING (call, calls)
    if (seccomp_rule_add(filter, action, seccomp_syscall_resolve_name(call), 0) != 0)
      return false;
  return true;
}

static bool forbid_writing(scmp_filter_ctx filter) {
  for (scmp_datum_t mode = O_WRONLY; mode <= O_RDWR; mode++)
    if (seccomp_rule_add(filter, SCMP_ACT_KILL_PROCESS, SCMP_SYS(openat), 1,
                         SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE, mode)) != 0)
      return false;
  return add_rules(filter, SCMP_ACT_KILL_PROCESS,
                   STRINGS("creat", "mkdir", "mkdirat", "unlink", "unlinkat", "rename", "renameat",
                           "renameat2"));
}

/// From now on, SIGSYS ends the process before it changes a file or starts a program.
static bool forbid_effects(Liberty liberty, GError **error) {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  bool ok = filter && forbid_writing(filter);
  if (ok && liberty == MAY_ONLY_READ)
    ok = add_rules(filter, SCMP_ACT_TRAP, STRINGS("execve", "execveat"));
  ok = ok && seccomp_load(filter) == 0;
  seccomp_release(filter);
  return ok || fail(error, FAILURE_IO, "cannot keep the test from writing files");
}

static void enter(const Stage *stage, int input) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(input, STDIN_FILENO);
  dup2(stage->out, STDOUT_FILENO);
  dup2(stage->err, STDERR_FILENO);
  setenv("LLVM_DISABLE_SYMBOLIZATION", "1", true);
  EACH (char, assignment, stage->environment)
    putenv(assignment);
}

bool stage_fork(Stage *stage, int (*main)(Stage *, void *, GError **), void *data, Liberty liberty,
                GError **error) {
  AUTO_CLOSE int input = file_in_memory(stage->input, error);
  if (input < 0)
    return false;
  lseek(input, 0, SEEK_SET);
  int ends[2];
  if (!channel_open(ends, error))
    return false;
  AUTO_CLOSE int report = ends[0];
  pid_t pid = fork();
  if (pid == 0) {
    enter(stage, input);
    GError *failure = NULL;
    int status = liberty == MAY_DO_ANYTHING || forbid_effects(liberty, &failure)
                     ? main(stage, data, &failure)
                     : 1;
    mlirshFlushOutput();
    fflush(NULL);
    if (failure) {
      Failure record = failure_as_record(failure);
      channel_send(ends[1], Failure_type(), &record, NULL, 0);
    }
    _exit(status);
  }
  close(ends[1]);
  if (pid < 0)
    return fail_errno(error, "fork");
  g_autoptr(Failure) failure = channel_receive(report, Failure_type(), NULL, 0);
  int status = 0;
  waitpid(pid, &status, 0);
  stage->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  stage->status = stage->signal ? 1 : WEXITSTATUS(status);
  if (stage->signal == SIGSYS)
    return stage_refuse(error, "%s: it writes a file or starts a program",
                        g_strjoinv(" ", (char **)stage->words->pdata));
  if (failure)
    fail_as_recorded(&stage->failure, failure);
  if (stage->failure && (failure_kind(stage->failure) == FAILURE_UNSUPPORTED ||
                         failure_kind(stage->failure) == FAILURE_IO))
    return fail_with(error, &stage->failure);
  return true;
}
