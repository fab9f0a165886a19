#include "lib/protocol/shared.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/// These are only addresses. A page takes memory once it is written.
static const size_t MOST_BYTES = (size_t)1 << 36;

static struct {
  atomic_size_t used;
  char bytes[];
} *arena;
static size_t capacity;
static bool is_protected;

void shared_open(void) {
  struct rlimit addresses;
  getrlimit(RLIMIT_AS, &addresses);
  for (size_t size = MIN(MOST_BYTES, addresses.rlim_cur / 16); size && !arena; size /= 2) {
    void *start =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start != MAP_FAILED) {
      arena = start;
      capacity = size - sizeof *arena;
    }
  }
}

void shared_close(void) {
  if (arena)
    munmap(arena, sizeof *arena + capacity);
  arena = NULL;
}

static void set_protected(bool wanted) {
  if (wanted != is_protected)
    mprotect(arena, sizeof *arena + capacity, wanted ? PROT_READ : PROT_READ | PROT_WRITE);
  is_protected = wanted;
}

void shared_protect(void) {
  set_protected(true);
}

Span shared_copy(Span bytes) {
  if (!arena)
    return (Span){0};
  set_protected(false);
  size_t size = bytes.length + -bytes.length % sizeof(uint64_t),
         offset = atomic_fetch_add(&arena->used, size);
  if (offset > capacity || size > capacity - offset)
    return (Span){0};
  return (Span){memcpy(arena->bytes + offset, bytes.data ?: "", bytes.length), bytes.length};
}

SharedScope shared_begin_scope(void) {
  return arena ? arena->used : 0;
}

void shared_end_scope(const SharedScope *start) {
  if (!arena || arena->used == *start)
    return;
  size_t end = sizeof *arena + MIN(atomic_exchange(&arena->used, *start), capacity);
  size_t first_page = sizeof *arena + *start;
  first_page += -first_page % (size_t)getpagesize();
  if (first_page < end)
    madvise((char *)arena + first_page, end - first_page, MADV_REMOVE);
}
