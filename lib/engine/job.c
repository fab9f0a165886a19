#include "lib/engine/job.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/pipeline/host.h"
#include "lib/protocol/channel.h"
#include "lib/support/allocator.h"
#include "lib/support/file.h"
#include "lib/support/file_trace.h"
#include "lib/support/interrupt.h"
#include "lib/worker/stack.h"
#include "lib/worker/worker.h"

enum { STATUS_SLOTS = 256, TICK_MILLISECONDS = 20, LOG_PIECE = 1 << 20 };

static GPtrArray *active;
static JobStatus *slots; // Shared with every worker.

static Job *job_new(void) {
  active = active ?: g_ptr_array_new();
  if (!active->len)
    process_reap();
  Job *job = g_new0(Job, 1);
  job->log = job->out = -1;
  g_ptr_array_add(active, job);
  return job;
}

void job_forget_all(void) {
  active = NULL;
  slots = NULL;
}

/// Slots are used in turn, so that a job that was just killed is gone before its own is used again.
static JobStatus *next_slot(void) {
  static guint turn;
  if (!slots) {
    void *memory = mmap(NULL, sizeof *slots * STATUS_SLOTS, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
      return NULL;
    slots = memory;
  }
  for (;;) {
    JobStatus *slot = &slots[turn++ % STATUS_SLOTS];
    bool taken = false;
    EACH (const Job, job, active)
      taken |= job->status == slot;
    if (!taken)
      return slot;
  }
}

/// Returns the pid, 0 if the checkpoint is dead, or -1 with errno set.
static pid_t launch(const Process *checkpoint, const JobRequest *request,
                    const int fds[JOB_FD_COUNT]) {
  if (!checkpoint) {
    worker_prepare_fork();
    pid_t pid = process_fork();
    if (pid == 0)
      worker_main(request, fds);
    return pid;
  }
  if (!channel_send(checkpoint->socket, JobRequest_type(), request, fds, JOB_FD_COUNT))
    return 0;
  // One that was stopped from outside would never answer.
  struct pollfd reply = {checkpoint->socket, POLLIN, 0};
  while (poll(&reply, 1, 1000) <= 0)
    kill(checkpoint->pid, SIGCONT);
  g_autoptr(Forked) answer = channel_receive(checkpoint->socket, Forked_type(), NULL, 0);
  errno = answer ? answer->error_number : 0;
  return answer ? answer->pid : 0;
}

/// An earlier try may have written to the sink.
static int open_out(int sink, GError **error) {
  if (!sink)
    return file_in_memory((Span){0}, error);
  // On ext4, closing a file that has been truncated starts to write all of it to the disk.
  int fd =
      (lseek(sink, 0, SEEK_END) == 0 || ftruncate(sink, 0) == 0) && lseek(sink, 0, SEEK_SET) == 0
          ? fcntl(sink, F_DUPFD_CLOEXEC, 0)
          : -1;
  if (fd < 0)
    fail_errno(error, "write the output");
  return fd;
}

Job *job_start(Process *checkpoint, JobRequest request, Span question, int sink,
               const Settings *settings, GError **error) {
  g_autoptr(Job) job = job_new();
  job->time_limit = settings->timeout;
  job->memory_limit = settings_job_memory(settings);
  job->has_sink = sink;
  job->status = next_slot();
  if (!job->status) {
    fail_errno(error, "map memory");
    return NULL;
  }
  int ends[2];
  AUTO_CLOSE int asked = file_in_memory(question, error);
  if (asked < 0 || (job->log = file_in_memory((Span){0}, error)) < 0 ||
      (job->out = open_out(sink, error)) < 0 || !channel_open(ends, error))
    return NULL;
  *job->status = (JobStatus){.settings = *settings};
  request.status = job->status;
  fcntl(job->log, F_SETFL, O_APPEND);
  pid_t pid = launch(checkpoint, &request, (int[]){ends[1], job->log, job->out, asked});
  if (pid < 0)
    fail_errno(error, "fork a job");
  close(ends[1]);
  if (pid <= 0) {
    close(ends[0]);
    return NULL;
  }
  if (checkpoint && pid == checkpoint->pid)
    checkpoint->reaped = true; // It is the job now, and no longer that handle's to kill.
  job->process = process_adopt(pid, ends[0]);
  return g_steal_pointer(&job);
}

Job *job_adopt(const Job *parent, pid_t pid, int socket) {
  Job *job = job_new();
  job->process = process_adopt(pid, socket);
  job->time_limit = parent->time_limit;
  job->deadline = parent->deadline;
  job->memory_limit = parent->memory_limit;
  return job;
}

static off_t size_of(int fd) {
  struct stat status = {0};
  return fd >= 0 && fstat(fd, &status) == 0 ? status.st_size : 0;
}

/// Passes on the log up to `end`; only whole lines, unless it is `complete`.
static void relay(Job *job, off_t end, bool complete) {
  off_t start = job->relayed;
  for (size_t room = LOG_PIECE; job->relayed < end && (complete || !interrupt_requested());) {
    size_t wanted = MIN(room, (size_t)(end - job->relayed));
    g_autofree char *piece = g_malloc(wanted);
    if (pread(job->log, piece, wanted, job->relayed) != (ssize_t)wanted)
      break;
    bool is_last = job->relayed + (off_t)wanted == end;
    const char *newline = memrchr(piece, '\n', wanted);
    if (!newline && !is_last) {
      room *= 2;
      continue;
    }
    Span lines = {piece, wanted};
    if (!complete || !is_last)
      lines.length = newline ? (size_t)(newline + 1 - piece) : 0;
    if (!lines.length)
      break;
    if (job->on_log)
      job->on_log(lines, job->data);
    job->relayed += (off_t)lines.length;
  }
  if (job->relayed / LOG_PIECE != start / LOG_PIECE)
    fallocate(job->log, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, job->relayed);
}

static void stop(Job *job, FailureKind reason) {
  job->stopped = true;
  job->stop_reason = reason;
  process_kill(job->process);
}

/// The bytes that it has written which are still in memory.
static int64_t held_output(const Job *job) {
  return (job->has_sink ? 0 : size_of(job->out)) + size_of(job->log) - job->relayed;
}

static bool holds_too_much(const Job *job) {
  int64_t limit = job->memory_limit - held_output(job);
  pid_t companion = job->status ? job->status->companion : 0;
  return process_exceeds(job->process->pid, limit) ||
         (companion && process_exceeds(companion, limit));
}

static void enforce_limits(Job *job, double seconds, bool weigh) {
  if (job->status && job->serial != job->status->serial) {
    job->serial = job->status->serial;
    job->elapsed = 0;
  } else {
    job->elapsed += seconds;
  }
  // The time limit is for passes and programs; parsing and printing end by themselves.
  bool timed =
      job->times_everything || !job->status || job->status->step || job->status->in_program;
  if (interrupt_requested())
    stop(job, FAILURE_INTERRUPTED);
  else if ((timed && job->time_limit > 0 && job->elapsed > job->time_limit) ||
           (job->deadline > 0 && clock_seconds() > job->deadline))
    stop(job, FAILURE_TIMEOUT);
  else if (weigh && holds_too_much(job))
    stop(job, FAILURE_MEMORY);
}

Job *job_wait(Job *const *jobs, guint count) {
  static double last_weighed;
  g_autofree struct pollfd *sockets = g_new0(struct pollfd, count);
  g_autofree off_t *logged = g_new0(off_t, count);
  for (;;) {
    // A job sends a message before it starts its next step. So if none has come by the end of the
    // poll, what was in the log before it belongs to the step being waited for.
    for (guint i = 0; i < count; i++) {
      sockets[i] = (struct pollfd){jobs[i]->process->socket, POLLIN, 0};
      logged[i] = size_of(jobs[i]->log);
    }
    double started = clock_seconds();
    int ready = poll(sockets, count, TICK_MILLISECONDS);
    double now = clock_seconds();
    interrupt_listen();
    bool weigh = now - MAX(last_weighed, ready > 0 ? started : 0) >= TICK_MILLISECONDS / 2e3;
    last_weighed = weigh ? now : last_weighed;
    EACH (Job, job, active) // Time spent suspended by Ctrl-Z does not count.
      if (!job->stopped)
        enforce_limits(job, MIN(now - started, TICK_MILLISECONDS / 200.0), weigh);
    for (guint i = 0; i < count; i++)
      if (sockets[i].revents)
        return jobs[i];
    for (guint i = 0; ready == 0 && i < count; i++) {
      relay(jobs[i], logged[i], false);
      if (jobs[i]->on_tick)
        jobs[i]->on_tick(jobs[i], jobs[i]->data);
    }
  }
}

static void explain_death(Job *job, GError **error) {
  int status = process_wait(job->process), signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  relay(job, size_of(job->log), !interrupt_requested());
  if (job->stopped && job->stop_reason == FAILURE_INTERRUPTED)
    fail(error, FAILURE_INTERRUPTED, "was interrupted");
  else if (job->stopped && job->stop_reason == FAILURE_TIMEOUT)
    fail(error, FAILURE_TIMEOUT, "timed out after %g s (set timeout)", job->time_limit);
  else if (job->stopped || signal == EXHAUSTION_SIGNAL)
    fail(error, FAILURE_MEMORY, "ran out of memory; the limit is %s (set job-memory)",
         figure_bytes(job->memory_limit).text);
  else if (signal)
    fail(error, FAILURE_CRASH, "%s SIG%s (%s)",
         signal == SIGKILL ? "was killed from outside by" : "crashed with",
         sigabbrev_np(signal) ?: "NAL", g_strsignal(signal));
  else
    fail(error, FAILURE_CRASH, "crashed: it exited with status %d", WEXITSTATUS(status));

  FailureDetail *detail = failure_detail(*error);
  detail->signal = failure_kind(*error) == FAILURE_CRASH ? signal : 0;
  if (failure_kind(*error) == FAILURE_CRASH)
    stack_explain(job->process->pid, error);
  if (!job->status)
    return;
  detail->step = job->status->step;
  detail->in_program = job->status->in_program;
  g_strlcpy(detail->pass, job->status->pass, sizeof detail->pass);
  if (!detail->step)
    g_prefix_error(error, "%s ", *job->status->activity ? job->status->activity : "the job");
  else if (*job->status->activity)
    failure_advise(error, "this happened while %s", job->status->activity);
}

JobMessage *job_receive(Job *job, int *fd, GError **error) {
  job_wait(&job, 1);
  g_autoptr(JobMessage) message =
      channel_receive(job->process->socket, JobMessage_type(), fd, fd != NULL);
  if (!message) {
    process_kill(job->process); // In case it closed the socket and lives on.
    explain_death(job, error);
    return NULL;
  }
  relay(job, message->logged, true);
  if (message->run && job->files_read)
    file_trace_list(message->run->reads, job->files_read);
  if (message->failure) {
    fail_as_recorded(error, message->failure);
    return NULL;
  }
  return g_steal_pointer(&message);
}

Process *job_release(Job *job) {
  Process *process = g_steal_pointer(&job->process);
  job_free(job);
  return process;
}

void job_free(Job *job) {
  g_ptr_array_remove_fast(active, job);
  g_clear_pointer(&job->process, process_free);
  file_close(&job->log);
  file_close(&job->out);
  g_free(job);
}
