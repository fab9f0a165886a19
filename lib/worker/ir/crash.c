#include "lib/worker/ir/crash.h"

#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

enum { KEPT_CRASHES = 64, HANDLER_STACK = 64 << 10, LARGEST_FRAME = 256 << 10 };

/// No page of it is touched until a worker crashes.
static struct {
  atomic_uint turn;
  Crash crashes[KEPT_CRASHES];
} *shared;

typedef struct {
  Crash *crash;
  bool in_handler; // The frames so far are those of the handler.
  uintptr_t fault; // The address that could not be used, or 0.
} Unwinding;

void crash_prepare(void) {
  if (shared)
    return;
  void *memory =
      mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  shared = memory == MAP_FAILED ? NULL : memory;
}

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *data) {
  Unwinding *unwinding = data;
  Crash *crash = unwinding->crash;
  int was_interrupted = 0;
  uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
  if (was_interrupted) {
    unwinding->in_handler = false;
    crash->overflowed = labs((long)(_Unwind_GetCFA(context) - unwinding->fault)) < LARGEST_FRAME;
  } else {
    address--; // From where the call returns to, into the call.
  }
  struct dl_find_object object;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as numbers.
  if (unwinding->in_handler || _dl_find_object((void *)address, &object) != 0)
    return _URC_NO_REASON;
  CrashFrame *frame = &crash->frames[crash->count];
  frame->address = address - object.dlfo_link_map->l_addr;
  g_strlcpy(frame->file, object.dlfo_link_map->l_name, sizeof frame->file);
  return ++crash->count < CRASH_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static Crash *next_crash(void) {
  return &shared->crashes[shared->turn++ % KEPT_CRASHES];
}

void crash_leave(const Crash *crash) {
  Crash *slot = shared ? next_crash() : &(Crash){0};
  *slot = *crash;
  slot->pid = getpid();
}

/// It takes no lock and allocates nothing. If the stack is so damaged that the unwinder crashes,
/// the frames up to there are kept.
static void note_stack(Unwinding unwinding) {
  Crash *crash = unwinding.crash = next_crash();
  crash->count = 0;
  crash->overflowed = false;
  crash->pid = getpid();
  _Unwind_Backtrace(note_frame, &unwinding);
}

static void on_signal(int number, siginfo_t *info, void *context G_GNUC_UNUSED) {
  static atomic_flag dying = ATOMIC_FLAG_INIT;
  while (atomic_flag_test_and_set(&dying)) // Another thread is about to end the process.
    pause();
  note_stack(
      (Unwinding){.in_handler = true, .fault = number == SIGSEGV ? (uintptr_t)info->si_addr : 0});
  signal(number, SIG_DFL);
  raise(number);
}

void crash_watch_thread(void) {
  static GPrivate own = G_PRIVATE_INIT(NULL);
  stack_t present; // A sanitizer gives each thread one, and unmaps it when the thread ends.
  if (g_private_get(&own) ||
      (sigaltstack(NULL, &present) == 0 && !(present.ss_flags & SS_DISABLE) &&
       present.ss_size >= HANDLER_STACK / 8))
    return;
  g_private_set(&own, g_malloc(HANDLER_STACK));
  sigaltstack(&(stack_t){.ss_sp = g_private_get(&own), .ss_size = HANDLER_STACK}, NULL);
}

void crash_watch(void) {
  static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
  if (!shared)
    return;
  crash_watch_thread();
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigfillset(&action.sa_mask);
  for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++)
    sigaction(fatal[i], &action, NULL);
}

Crash *crash_take(pid_t pid) {
  guint turn = shared ? shared->turn : 0;
  for (guint age = 1; age <= MIN(turn, KEPT_CRASHES); age++) {
    Crash *crash = &shared->crashes[(turn - age) % KEPT_CRASHES];
    if (crash->pid != pid)
      continue;
    crash->pid = 0;
    Crash *copy = g_memdup2(crash, sizeof *crash);
    copy->count = CLAMP(copy->count, 0, CRASH_FRAMES);
    for (int i = 0; i < copy->count; i++)
      copy->frames[i].file[sizeof copy->frames[i].file - 1] = '\0';
    return copy;
  }
  return NULL;
}
