#include "lib/support/allocator.h"

#include <jemalloc/jemalloc.h>
#include <stdlib.h>

#pragma weak mallctl

// Huge pages are not asked for: they gain nothing on models, and make large jobs' times erratic.
const char *malloc_conf = "dirty_decay_ms:-1,oversize_threshold:0,narenas:4";

void allocator_release(void) {
  if (mallctl)
    mallctl("arena.4096.purge", NULL, NULL, NULL, 0); // That number means every arena.
}
