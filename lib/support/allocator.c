#include "lib/support/allocator.h"

#include <jemalloc/jemalloc.h>
#include <signal.h>
#include <stdlib.h>

#include "lib/support/base.h"
#include "lib/worker/mlir/Memory.h"

#define EXHAUSTION_SIGNAL (SIGRTMIN + 12)

#pragma weak mallctl

const char *malloc_conf = "dirty_decay_ms:-1,oversize_threshold:0,narenas:4";

void allocator_release(void) {
  if (mallctl)
    mallctl("arena.4096.purge", NULL, NULL, NULL, 0); // That number means every arena.
}

static void on_exhaustion(void *unused G_GNUC_UNUSED, const char *reason G_GNUC_UNUSED,
                          bool crash G_GNUC_UNUSED) {
  raise(EXHAUSTION_SIGNAL);
  abort();
}

void allocator_die_when_exhausted(void) {
  mlirshInstallBadAllocHandler(on_exhaustion);
}

bool allocator_is_exhaustion(int signal_number) {
  return signal_number == EXHAUSTION_SIGNAL;
}
