#include "lib/support/allocator.h"

#include <jemalloc/jemalloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#pragma weak mallctl

enum { HUGE_PAGE = 2 << 20, WORTH_HUGE_PAGES = 16 << 20 };

// Ops get no huge pages: those gain nothing there, and make large jobs' times erratic.
const char *malloc_conf = "dirty_decay_ms:-1,oversize_threshold:0,narenas:4";

void allocator_release(void) {
  if (mallctl)
    mallctl("arena.4096.purge", NULL, NULL, NULL, 0); // That number means every arena.
}

void allocator_use_huge_pages(void *start, size_t size) {
  size_t skipped = -(uintptr_t)start % HUGE_PAGE;
  if (size >= WORTH_HUGE_PAGES)
    madvise((char *)start + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

/// The allocator keeps the addresses that it gives back, and hands them out before it asks for
/// more.
void allocator_expect(size_t size) {
  void *volatile block = size >= WORTH_HUGE_PAGES ? malloc(size) : NULL;
  if (!block)
    return;
  allocator_use_huge_pages(block, size);
  free(block);
  allocator_release();
}
