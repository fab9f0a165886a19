#include "lib/worker/jit/trap.h"

#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { STACK_BYTES = 64 << 20 };

static const struct {
  int number;
  const char *reason;
} crashes[] = {
    {SIGSEGV, "the program crashes with SIGSEGV"}, {SIGBUS, "the program crashes with SIGBUS"},
    {SIGFPE, "the program crashes with SIGFPE"},   {SIGILL, "the program crashes with SIGILL"},
    {SIGTRAP, "the program crashes with SIGTRAP"}, {SIGABRT, "the program aborts"}};

static struct sigaction usual[G_N_ELEMENTS(crashes)];
static _Thread_local volatile sig_atomic_t in_call;
static sigjmp_buf way_out;
static const char *stop_reason;
static RunEnd stop_end;
static timer_t timer;

void trap_stop(RunEnd end, const char *reason) {
  if (!in_call) {
    g_printerr("%s\n", reason);
    abort();
  }
  in_call = false;
  stop_end = end;
  stop_reason = reason;
  siglongjmp(way_out, 1);
}

static void on_crash(int number) {
  size_t index = 0;
  while (crashes[index].number != number)
    index++;
  if (in_call)
    trap_stop(RUN_CRASHED, crashes[index].reason);
  sigaction(number, &usual[index], NULL);
  raise(number);
}

static void on_alarm(int number G_GNUC_UNUSED) {
  if (in_call)
    trap_stop(RUN_TOO_LONG, "the program does not end in time");
}

/// The runtime libraries exit on bad data too, so it is not enough to replace the program's calls.
static void on_exiting(void) {
  if (!in_call)
    return;
  atexit(on_exiting);
  trap_stop(RUN_CRASHED, "the program calls exit");
}

static void set_up(void) {
  static char signal_stack[1 << 17];
  sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
  // With SA_NODEFER there is no mask to restore, which would take a system call.
  struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK | SA_NODEFER};
  for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++)
    sigaction(crashes[i].number, &action, &usual[i]);
  action.sa_handler = on_alarm;
  sigaction(SIGALRM, &action, NULL);
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
  event._sigev_un._tid = gettid();
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  atexit(on_exiting);
  struct rlimit stack;
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = MIN(stack.rlim_max, STACK_BYTES);
  setrlimit(RLIMIT_STACK, &stack);
}

static void set_timer(double seconds) {
  struct timespec delay = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
  timer_settime(timer, 0, &(struct itimerspec){.it_value = delay}, NULL);
}

RunEnd trap_call(void (*action)(void *), void *data, double seconds, const char **reason) {
  static bool is_set_up;
  if (!is_set_up)
    set_up();
  is_set_up = true;
  stop_end = RUN_FINISHED;
  stop_reason = NULL;
  if (!sigsetjmp(way_out, false)) {
    in_call = true;
    if (seconds > 0)
      set_timer(seconds);
    action(data);
    in_call = false;
  }
  if (seconds > 0)
    set_timer(0);
  *reason = stop_reason;
  return stop_end;
}
