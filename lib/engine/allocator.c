#include "lib/engine/allocator.h"

#include <jemalloc/jemalloc.h>

#pragma weak mallctl

const char *malloc_conf = "dirty_decay_ms:-1,oversize_threshold:0,narenas:4";

void allocator_release(void) {
  if (mallctl)
    mallctl("arena.4096.purge", NULL, NULL, NULL, 0); // That number means every arena.
}
