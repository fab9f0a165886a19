#include "lib/worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/pipeline/host.h"
#include "lib/protocol/channel.h"
#include "lib/protocol/process.h"
#include "lib/support/allocator.h"
#include "lib/support/file.h"
#include "lib/support/json.h"
#include "lib/support/sandbox.h"
#include "lib/worker/ir/dialects.h"
#include "lib/worker/ir/runner.h"
#include "lib/worker/verifiers.h"

/// A checkpoint is kept once it would save this much recomputing.
static const double WORTH_A_CHECKPOINT = 0.002;

/// A checkpoint that holds more memory than this gives back what it has freed.
enum { WORTH_RELEASING = 32 << 20 };

static Module module;
static int shell_socket = -1;
static int out_fd = -1;

/// The way through a job's steps.
typedef struct {
  double unsaved; // Seconds since the last checkpoint.
  Reviewers reviewers;
} Progress;

static void *address(const json_t *request, const char *key) {
  return (void *)(uintptr_t)json_integer_value(json_object_get(request, key));
}

/// The memory that this process has made its own since the last call or its fork, in small pages.
static json_t *newly_dirtied(void) {
  static long counted;
  static pid_t counter;
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  long faults = usage.ru_minflt - (counter == getpid() ? counted : 0);
  counted = usage.ru_minflt;
  counter = getpid();
  return json_integer((json_int_t)faults * getpagesize());
}

static void tell_shell(json_t *message, const int *fd) {
  mlirshFlushOutput();
  fflush(NULL);
  struct stat log = {0};
  fstat(STDERR_FILENO, &log);
  json_object_set_new(message, "log", json_integer(log.st_size));
  if (!channel_send(shell_socket, message, fd, fd != NULL))
    _exit(1);
}

json_t *worker_pause(json_t *message) {
  module_announce(&module, 0, "");
  tell_shell(message, NULL);
  AUTO_CLOSE int stream = -1;
  json_t *answer = channel_receive(shell_socket, &stream, 1);
  if (!answer)
    _exit(0);
  for (int fd = STDOUT_FILENO; stream >= 0 && fd <= STDERR_FILENO; fd++)
    dup2(stream, fd);
  return answer;
}

G_GNUC_NORETURN static void finish(json_t *answer, const GError *error) {
  tell_shell(answer ? json_pack("{so}", "answer", answer)
                    : json_pack("{so}", "failure", failure_to_json(error)),
             NULL);
  _exit(0);
}

static bool is_invalid(const json_t *review) {
  return json_object_get(review, "invalid");
}

static void review_in_fork(const json_t *step, int pipe) {
  // The shell may never hear of this fork, and the verifier can hang after a step that was invalid.
  file_die_with(shell_socket, getpid());
  json_t *review = reviewer_review(&module, step, pipe);
  fcntl(shell_socket, F_SETFL, 0);
  bool invalid = is_invalid(review);
  if (!channel_send(shell_socket,
                    json_pack("{so so}", "review", review, "dirtied", newly_dirtied()), NULL, 0) ||
      invalid)
    _exit(0);
}

/// Leaves a fork behind as a checkpoint, which first reviews the step if `message` has no review.
/// Returns true in the fork.
static bool fork_checkpoint(json_t *message, const json_t *step, Progress *progress) {
  g_autoptr(GError) error = NULL;
  int ends[2], verdict[2] = {-1, -1};
  bool reviews = !json_object_get(message, "review");
  if (!channel_open(ends, &error) ||
      (reviews && pipe2(verdict, O_CLOEXEC) != 0 && !fail_errno(&error, "make a pipe")))
    finish(NULL, error);
  pid_t pid = process_fork();
  if (pid < 0 && !fail_errno(&error, "fork a checkpoint"))
    finish(NULL, error);
  if (pid == 0) {
    close(shell_socket);
    close(ends[0]);
    file_close(&verdict[0]);
    reviewers_clear(&progress->reviewers);
    shell_socket = ends[1];
    if (reviews)
      review_in_fork(step, verdict[1]);
    json_decref(message);
    return true;
  }
  close(ends[1]);
  file_close(&verdict[1]);
  progress->unsaved = 0;
  if (reviews)
    reviewers_add(&progress->reviewers, verdict[0]);
  json_object_set_new(message, "pid", json_integer(pid));
  json_object_set_new(message, "dirtied", newly_dirtied());
  tell_shell(message, &ends[0]);
  close(ends[0]);
  return false;
}

/// Reports a step, or the source if `step` is null. With `more` the job has further work. Returns
/// true in a process that is now a checkpoint.
static bool report(const json_t *step, json_t *times, bool more, Progress *progress) {
  json_t *message = json_pack("{si so}", "step", json_get_int(step, "number"), "times", times);
  progress->unsaved += json_get_number(times, "seconds");
  int cores = MIN(settings_parallel_jobs(module.settings), REVIEWER_LIMIT);
  reviewers_await(&progress->reviewers, &module, cores - 1);
  // A large module is reviewed on another core while this process goes on. Whatever it does
  // meanwhile is thrown away if the review fails.
  if (more && step && module.measures.size > RUNNER_LARGE_MODULE && !host_config()->tool) {
    bool is_checkpoint = fork_checkpoint(message, step, progress);
    if (!is_checkpoint)
      module.verified = module.settings->verifier && !json_get_bool(step, "open");
    return is_checkpoint;
  }
  reviewers_await(&progress->reviewers, &module, 0);
  module_announce(&module, json_get_int(step, "number"), "verifying");
  json_t *review = runner_review(&module, step);
  json_object_set_new(message, "review", review);
  bool invalid = is_invalid(review);
  if (!step)
    json_object_set(review, "reproducer", module.reproducer);
  if (!invalid && more &&
      (progress->unsaved > WORTH_A_CHECKPOINT || json_get_bool(step, "effects")))
    return fork_checkpoint(message, step, progress);
  if (!more)
    json_object_update_new(message, json_pack("{sb so}", "stay", true, "dirtied", newly_dirtied()));
  tell_shell(message, NULL);
  if (invalid)
    _exit(0);
  return !more;
}

/// Does a request. Returns only in a process that has become a checkpoint.
static void work(json_t *request) {
  g_autoptr(GError) error = NULL;
  json_t *recipe = json_object_get(request, "recipe"), *step = NULL;
  size_t index = 0, count = json_array_size(json_object_get(recipe, "steps"));
  Query query = (Query)address(request, "query");
  Progress progress = {0};
  if (address(request, "source")) {
    double started = clock_seconds();
    if (!module_load(&module, address(request, "source"), &error))
      finish(NULL, error);
    if (report(NULL, json_pack("{sf}", "seconds", clock_seconds() - started), count || query,
               &progress))
      return;
  }
  if (count && !dialects_load(&module, recipe, &error))
    finish(NULL, error);
  json_array_foreach (json_object_get(recipe, "steps"), index, step) {
    if (json_get_bool(step, "effects"))
      reviewers_await(&progress.reviewers, &module, 0);
    json_t *times = runner_run_traced_step(&module, recipe, index, &error);
    if (!times)
      finish(NULL, error);
    if (report(step, times, index + 1 < count || query, &progress))
      return;
  }
  module_announce(&module, 0, "");
  FILE *out = fdopen(out_fd, "w");
  json_t *answer = query(&module, json_object_get(request, "arguments"), out, &error);
  if (answer && fflush(out) != 0 && !fail_errno(&error, "hold the output"))
    answer = NULL;
  finish(answer, error);
}

static void begin_job(const json_t *request, const int fds[WORKER_FD_COUNT]) {
  module.status = address(request, "status");
  static Settings settings;
  settings = module.status->settings;
  module.settings = &settings;
  shell_socket = fds[WORKER_SOCKET];
  out_fd = fds[WORKER_OUT];
  dup2(fds[WORKER_LOG], STDOUT_FILENO);
  dup2(fds[WORKER_LOG], STDERR_FILENO);
  close(fds[WORKER_LOG]);
#ifndef MLIRSH_SANITIZED // The sanitizers reserve terabytes.
  // The shell watches memory, but not while it is blocked on its own output.
  struct rlimit data;
  getrlimit(RLIMIT_DATA, &data);
  rlim_t limit = settings_job_memory(&settings);
  data.rlim_cur = MIN(data.rlim_max, limit * 3 / 2 + ((rlim_t)2 << 30));
  setrlimit(RLIMIT_DATA, &data);
#endif
}

/// Waits as a checkpoint. Returns a request in the fork that is to do it.
static json_t *serve(void) {
  if (module.measures.size > RUNNER_LARGE_MODULE || process_own_memory(getpid()) > WORTH_RELEASING)
    allocator_release();
  file_close(&out_fd);
  dup2(STDIN_FILENO, STDOUT_FILENO); // Lets go of the last job's log.
  dup2(STDIN_FILENO, STDERR_FILENO);
  for (;;) {
    int fds[WORKER_FD_COUNT];
    json_t *request = channel_receive(shell_socket, fds, WORKER_FD_COUNT);
    if (!request)
      _exit(0);
    pid_t pid = process_fork();
    if (pid == 0) {
      close(shell_socket);
      begin_job(request, fds);
      return request;
    }
    int reason = errno;
    json_decref(request);
    for (int i = 0; i < WORKER_FD_COUNT; i++)
      close(fds[i]);
    channel_send(shell_socket, json_pack("{si si}", "pid", pid, "errno", reason), NULL, 0);
  }
}

/// Keeps only the job's own descriptors, as 3 and up, so that it holds open nothing of the shell's.
static void shed_descriptors(const int from[WORKER_FD_COUNT], int to[WORKER_FD_COUNT]) {
  int above = 3 + WORKER_FD_COUNT;
  for (int i = 0; i < WORKER_FD_COUNT; i++)
    to[i] = from[i] >= above ? from[i] : fcntl(from[i], F_DUPFD, above);
  for (int i = 0; i < WORKER_FD_COUNT; i++)
    to[i] = dup3(to[i], 3 + i, O_CLOEXEC);
  closefrom(above);
  AUTO_CLOSE int null = open("/dev/null", O_RDWR);
  if (null >= 0)
    dup2(null, STDIN_FILENO);
}

void worker_main(json_t *request, const int fds[WORKER_FD_COUNT]) {
  // Workers stay in the shell's process group, so that Ctrl-Z stops them, but Ctrl-C is the
  // shell's.
  signal(SIGINT, SIG_IGN);
  signal(SIGWINCH, SIG_DFL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  allocator_die_when_exhausted();
  int own[WORKER_FD_COUNT];
  shed_descriptors(fds, own);
  begin_job(request, own);
  module.wrapped = json_get_bool(request, "wrapped");
  g_autoptr(GError) error = NULL;
  if (!module_prepare(&module, &error) || (host_config()->sandboxed && !sandbox_enter(&error)))
    finish(NULL, error);
  for (;; request = serve()) {
    work(request);
    json_decref(request);
  }
}
