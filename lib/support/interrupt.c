#include "lib/support/interrupt.h"

#include <signal.h>

#include "lib/support/error.h"

static volatile sig_atomic_t requested;

static void on_interrupt(int signal_number G_GNUC_UNUSED) {
  requested = 1;
}

void interrupt_install(void) {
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
