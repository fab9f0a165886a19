#include "lib/support/interrupt.h"

#include <signal.h>
#include <unistd.h>

#include "lib/support/error.h"

static volatile sig_atomic_t requested;
static void (*listen_once)(void);
static pid_t listening_process;

static void on_interrupt(int signal_number G_GNUC_UNUSED) {
  requested = 1;
}

/// The kernel drops a signal that process 1 has no handler for. A fork of it dies in the usual way.
static void on_termination(int signal_number) {
  raise(signal_number);
  _exit(128 + signal_number);
}

static void end_on(int signal_number) {
  struct sigaction action = {.sa_handler = on_termination, .sa_flags = SA_RESETHAND | SA_NODEFER};
  struct sigaction inherited;
  if (sigaction(signal_number, NULL, &inherited) == 0 && inherited.sa_handler == SIG_DFL)
    sigaction(signal_number, &action, NULL);
}

void interrupt_install(void) {
  if (getpid() == 1) {
    end_on(SIGTERM);
    end_on(SIGHUP);
    end_on(SIGQUIT);
  }
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  signal(SIGCHLD, SIG_DFL); // If it was inherited as ignored, no exit status could be read.
}

void interrupt_restore_defaults(void) {
  signal(SIGINT, SIG_DFL);
  signal(SIGPIPE, SIG_DFL);
  signal(SIGXFSZ, SIG_DFL);
}

InterruptListener interrupt_set_listener(InterruptListener listener) {
  InterruptListener before = listen_once;
  listen_once = listener;
  listening_process = getpid();
  return before;
}

void interrupt_listen(void) {
  if (listen_once && getpid() == listening_process)
    listen_once();
}

void interrupt_request(void) {
  requested = 1;
}

bool interrupt_requested(void) {
  return requested;
}

void interrupt_clear(void) {
  requested = 0;
}

bool interrupt_check(GError **error) {
  return !requested || fail(error, FAILURE_INTERRUPTED, "interrupted");
}
