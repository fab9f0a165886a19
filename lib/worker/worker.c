// A worker is by turns a job, which does one request, and a checkpoint, which forks jobs.
#include "lib/worker/worker.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/sibling.h"
#include "lib/protocol/process.h"
#include "lib/support/allocator.h"
#include "lib/support/file.h"
#include "lib/support/json.h"
#include "lib/support/sandbox.h"
#include "lib/worker/backend/defaults.h"
#include "lib/worker/ir/census.h"
#include "lib/worker/ir/context.h"
#include "lib/worker/ir/crash.h"
#include "lib/worker/ir/dialects.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/runner.h"
#include "lib/worker/ir/uplink.h"
#include "lib/worker/mlir/Memory.h"
#include "lib/worker/mlir/Pass.h"
#include "lib/worker/verifiers.h"

/// A checkpoint is kept once it would save this much recomputing.
static const double WORTH_A_CHECKPOINT = 0.002;
/// A checkpoint that holds more memory than this gives back what it has freed.
enum { WORTH_RELEASING = 32 << 20 };

static Backend backend;
static Module module = {.backend = &backend, .access = &local_access};
static int out_fd = -1, question_fd = -1;
static StepRun query_run; // It lists the files that the query has read.

/// The way through a job's steps.
typedef struct {
  bool saves;     // Checkpoints are of use.
  double unsaved; // Seconds since the last checkpoint.
  Verifiers verifiers;
} Progress;

/// The memory that this process has made its own since the last call or its fork, in small pages.
static int64_t newly_dirtied(void) {
  static long counted;
  static pid_t counter;
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  long faults = usage.ru_minflt - (counter == getpid() ? counted : 0);
  counted = usage.ru_minflt;
  counter = getpid();
  faults += module.companion.faults - module.companion.counted_faults;
  module.companion.counted_faults = module.companion.faults;
  return (int64_t)faults * getpagesize();
}

G_GNUC_NORETURN static void give_up(const GError *error) {
  Failure failure = failure_as_record(error);
  uplink_send((JobMessage){.run = &query_run, .failure = &failure}, NULL);
  _exit(0);
}

G_GNUC_NORETURN static void give_up_for_errno(const char *action) {
  GError *error = NULL;
  fail_errno(&error, "%s", action);
  give_up(error);
}

static void verify_in_fork(const SliceStep *step, int pipe) {
  // The shell may never hear of this fork, and the verifier can hang after a step that was invalid.
  file_die_with(uplink_socket(), getpid());
  g_auto(Census) census = verifier_judge(&module, step, pipe);
  fcntl(uplink_socket(), F_SETFL, 0);
  JobMessage message = {.census = &census, .dirtied = newly_dirtied()};
  if (!channel_send(uplink_socket(), JobMessage_type(), &message, NULL, 0) || census.invalid)
    _exit(0);
}

/// Leaves a fork behind as a checkpoint, which first verifies the step if `message` has no census.
/// Returns true in the fork.
static bool fork_checkpoint(JobMessage message, const SliceStep *step, Progress *progress) {
  int ends[2], verdict[2] = {-1, -1};
  if (!channel_open(ends, NULL) || (!message.census && pipe2(verdict, O_CLOEXEC) != 0))
    give_up_for_errno("make a socket or a pipe");
  pid_t pid = backend.fork(&module);
  if (pid < 0)
    give_up_for_errno("fork a checkpoint");
  if (pid == 0) {
    uplink_replace(ends[1]);
    close(ends[0]);
    file_close(&verdict[0]);
    verifiers_clear(&progress->verifiers);
    if (!message.census)
      verify_in_fork(step, verdict[1]);
    return true;
  }
  close(ends[1]);
  file_close(&verdict[1]);
  progress->unsaved = 0;
  if (!message.census)
    verifiers_add(&progress->verifiers, verdict[0]);
  message.checkpoint = pid;
  message.companion = module.forked_companion;
  message.dirtied = newly_dirtied();
  uplink_send(message, &ends[0]);
  close(ends[0]);
  return false;
}

/// Reports a step, or the source if `step` is null. With `more` the job has further work. Returns
/// true in a process that is now a checkpoint.
static bool report(const SliceStep *step, const StepRun *run, bool more, Progress *progress) {
  JobMessage message = {.run = run};
  progress->unsaved += run->seconds + backend.step_overhead;
  int cores = MIN(settings_parallel_jobs(module.settings), VERIFIER_LIMIT);
  verifiers_await(&progress->verifiers, &module, cores - 1);

  // A large module is verified on another core while this process goes on. Whatever it does
  // meanwhile is thrown away if the IR was invalid.
  if (more && step && module.measures.size > LARGE_MODULE &&
      (backend.abilities & CAN_USE_DIALECTS || module.companion.pid)) {
    bool is_checkpoint = fork_checkpoint(message, step, progress);
    if (!is_checkpoint)
      module.verified = module.settings->verifier && !step->nest_goes_on && !step->stop;
    return is_checkpoint;
  }

  verifiers_await(&progress->verifiers, &module, 0);
  module_announce(&module, step ? step->number : 0, "verifying");
  g_auto(Census) census = census_take(&module);
  message.census = &census;
  if (step) {
    module_start_threads(&module);
    runner_verify(&module, step, &census);
    mlirshContextSetThreads(module.context, 1);
  } else {
    census.reproducer = json_get_string(module.reproducer, "pipeline");
    census.reproducer_is_unverified =
        g_strcmp0(json_get_string(module.reproducer, "verify_each"), "false") == 0;
  }
  if (!census.invalid && more && progress->saves &&
      (progress->unsaved > WORTH_A_CHECKPOINT || (step && step->has_effects)))
    return fork_checkpoint(message, step, progress);
  message.stays = !more;
  message.companion = module.companion.pid;
  message.dirtied = more ? 0 : newly_dirtied();
  uplink_send(message, NULL);
  if (census.invalid)
    _exit(0);
  return !more;
}

static bool dispatch(QueryName query, const void *request, void *reply, FILE *out, GError **error) {
  switch (query) {
#define RECORD(...)
#define QUERY(name, ...)                                                                           \
  case QUERY_##name:                                                                               \
    return query_##name(&module, request, reply, out, error);
#include "lib/protocol/messages.def"
  default:
    return fail(error, FAILURE_IO, "the job got no query");
  }
}

static void answer(QueryName query) {
  const QueryInfo *info = &query_table[query];
  GError *error = NULL;
  void *reply = g_malloc0(info->reply()->size);
  FILE *out = fdopen(out_fd, "w");
  GBytes *encoded = file_map(question_fd);
  if (!out || !encoded)
    give_up_for_errno("read the question");
  if (!(info->traits & BLIND) && !module_look(&module, &error))
    give_up(error);
  module_announce(&module, 0, "");
  file_note_reads_in(query_run.reads = json_object());
  if (!dispatch(query, record_borrow(info->request(), span_of_bytes(encoded)), reply, out, &error))
    give_up(error);
  bool is_written = !ferror(out);
  if (fclose(out) != 0 || !is_written)
    give_up_for_errno("hold the output");
  out_fd = -1;
  uplink_send((JobMessage){.run = &query_run,
                           .reply = span_of_string(record_encode(info->reply(), reply)),
                           .companion = module.companion.pid,
                           .dirtied = newly_dirtied()},
              NULL);
}

/// Runs a step, which may be a built-in one.
static bool run_step(const Slice *slice, const SliceStep *step, StepRun *run, GError **error) {
  void *request = NULL;
  QueryName query = query_of_step(step->text, &request);
  if (!query)
    return runner_run_traced_step(&module, slice, step, run, error);
  module_announce(&module, step->number, "");
  module_advance(&module);
  dialects_accept_loaded();
  double started = clock_seconds();
  bool ok = dispatch(query, request, &(Nothing){0}, NULL, error);
  run->seconds = clock_seconds() - started;
  record_free(request);
  return ok;
}

/// Does a request. Returns only in a process that has become a checkpoint or a desk.
static void work(const JobRequest *request) {
  g_autoptr(GError) error = NULL;
  const Slice *slice = request->slice;
  Progress progress = {.saves = !request->is_last};
  if (request->source) {
    double started = clock_seconds();
    if (!module_load(&module, request->source, &error))
      give_up(error);
    if (report(NULL, &(StepRun){clock_seconds() - started}, slice || request->query, &progress))
      return;
  }
  if (slice && !backend.begin(&module, slice, &error))
    give_up(error);
  for (int i = 0; slice && i < slice->steps.count; i++) {
    const SliceStep *step = &slice->steps.at[i];
    if (step->has_effects)
      verifiers_await(&progress.verifiers, &module, 0);
    g_auto(StepRun) run = {0};
    if (!run_step(slice, step, &run, &error))
      give_up(error);
    if (report(step, &run, i + 1 < slice->steps.count || request->query, &progress))
      return;
  }
  answer(request->query);
  if (!request->stays)
    _exit(0);
  verifiers_clear(&progress.verifiers);
}

/// The shell watches memory, but not while it is blocked on its own output.
static void limit_memory(const Settings *settings G_GNUC_UNUSED) {
#ifndef MLIRSH_SANITIZED // The sanitizers reserve terabytes.
  struct rlimit data;
  getrlimit(RLIMIT_DATA, &data);
  data.rlim_cur =
      MIN(data.rlim_max, (rlim_t)settings_job_memory(settings) * 3 / 2 + ((rlim_t)2 << 30));
  setrlimit(RLIMIT_DATA, &data);
#endif
}

static void begin_job(const JobRequest *request, const int fds[JOB_FD_COUNT]) {
  static Settings settings;
  module.status = request->status;
  module.status->companion = module.companion.pid;
  settings = module.status->settings;
  module.settings = &settings;
  uplink_replace(fds[JOB_SOCKET]);
  out_fd = fds[JOB_OUT];
  question_fd = fds[JOB_QUESTION];
  dup2(fds[JOB_LOG], STDOUT_FILENO);
  dup2(fds[JOB_LOG], STDERR_FILENO);
  close(fds[JOB_LOG]);
  limit_memory(&settings);
}

/// Waits as a checkpoint. Returns a request in the process that is to do it.
static JobRequest *serve(void) {
  if (module.measures.size > LARGE_MODULE || process_own_memory(getpid()) > WORTH_RELEASING)
    allocator_release();
  file_close(&out_fd);
  file_close(&question_fd);
  dup2(STDIN_FILENO, STDOUT_FILENO); // Lets go of the last job's log.
  dup2(STDIN_FILENO, STDERR_FILENO);
  for (;;) {
    int fds[JOB_FD_COUNT];
    g_autoptr(JobRequest) request =
        channel_receive(uplink_socket(), JobRequest_type(), fds, JOB_FD_COUNT);
    if (!request)
      _exit(0);
    if (request->is_last)
      channel_send(uplink_socket(), Forked_type(), &(Forked){getpid()}, NULL, 0);
    pid_t pid = request->is_last ? 0 : backend.fork(&module);
    if (pid == 0) {
      begin_job(request, fds);
      return g_steal_pointer(&request);
    }
    Forked forked = {pid, errno};
    for (int i = 0; i < JOB_FD_COUNT; i++)
      close(fds[i]);
    channel_send(uplink_socket(), Forked_type(), &forked, NULL, 0);
  }
}

/// Keeps only the job's own descriptors, as 3 and up, so that it holds open nothing of the shell's.
static void shed_descriptors(int *fds, int count) {
  int above = 3 + count;
  for (int i = 0; i < count; i++)
    fds[i] = fds[i] >= above ? fds[i] : fcntl(fds[i], F_DUPFD, above);
  for (int i = 0; i < count; i++)
    fds[i] = dup3(fds[i], 3 + i, O_CLOEXEC);
  closefrom(above);
  AUTO_CLOSE int null = open("/dev/null", O_RDWR);
  if (null >= 0)
    dup2(null, STDIN_FILENO);
}

static void on_exhaustion(void *unused G_GNUC_UNUSED, const char *reason G_GNUC_UNUSED,
                          bool crash G_GNUC_UNUSED) {
  raise(EXHAUSTION_SIGNAL);
  abort();
}

void worker_prepare_fork(void) {
  crash_prepare();
  if (host_config()->backend->abilities & CAN_USE_DIALECTS)
    context_for_jobs();
}

void worker_main(const JobRequest *request, const int fds[JOB_FD_COUNT]) {
  // Workers stay in the shell's process group, so that Ctrl-Z stops them, but Ctrl-C is the
  // shell's.
  signal(SIGINT, SIG_IGN);
  signal(SIGWINCH, SIG_DFL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  mlirshInstallBadAllocHandler(on_exhaustion);
  crash_watch();
  const Attachment *attachment = host_config()->attachment;
  int own[JOB_FD_COUNT + 1] = {[JOB_FD_COUNT] = attachment ? attachment->door : -1};
  memcpy(own, fds, JOB_FD_COUNT * sizeof *own);
  shed_descriptors(own, JOB_FD_COUNT + (attachment != NULL));
  module.door = own[JOB_FD_COUNT];
  begin_job(request, own);
  backend = backend_with_defaults(*source_backend(request->source));
  module.wrapped = request->wrapped;
  module.resources = mlirshResourcesCreate();
  g_autoptr(GError) error = NULL;
  if (!backend.prepare(&module, &error) || (host_config()->sandboxed && !sandbox_enter(&error)))
    give_up(error);
  work(request);
  for (;;) {
    g_autoptr(JobRequest) next = serve();
    work(next);
  }
}
