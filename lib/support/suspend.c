#include "lib/support/suspend.h"

#include <errno.h>
#include <signal.h>

#include "lib/support/base.h"

static _Atomic pid_t groups[1024]; // A thread has at most one. A free place holds 0.
static int count;
static struct sigaction usual;
static GMutex lock;

static void signal_groups(int signal_number) {
  for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
    pid_t group = groups[i];
    if (group)
      kill(-group, signal_number);
  }
}

static void on_suspend(int signal_number) {
  int saved = errno;
  struct sigaction own;
  signal_groups(SIGSTOP);
  sigaction(signal_number, &usual, &own);
  raise(signal_number); // This returns once the process is continued.
  sigaction(signal_number, &own, NULL);
  signal_groups(SIGCONT);
  errno = saved;
}

static void replace(pid_t old, pid_t new) {
  for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
    if (groups[i] == old) {
      groups[i] = new;
      return;
    }
}

void suspend_include(pid_t group) {
  g_mutex_lock(&lock);
  replace(0, group);
  if (count++ == 0)
    sigaction(SIGTSTP,
              &(struct sigaction){.sa_handler = on_suspend, .sa_flags = SA_NODEFER | SA_RESTART},
              &usual);
  g_mutex_unlock(&lock);
}

void suspend_forget(pid_t group) {
  g_mutex_lock(&lock);
  replace(group, 0);
  if (--count == 0)
    sigaction(SIGTSTP, &usual, NULL);
  g_mutex_unlock(&lock);
}
