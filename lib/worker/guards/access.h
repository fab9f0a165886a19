// What a guarded program calls before it touches memory. An address must lie in the block of
// `base`, the pointer that it was computed from. Memory outside the heap of heap.h is not checked.
#ifndef MLIRSH_WORKER_GUARDS_ACCESS_H
#define MLIRSH_WORKER_GUARDS_ACCESS_H

#include "lib/worker/guards/sites.h"
#include "lib/worker/jit/heap.h"

typedef void Access(const void *base, const char *at, size_t size, const Site *site);
Access access_read, access_write;
/// For a store of poison, which leaves the memory unwritten.
Access access_erase;
/// A faster function that does the same for accesses of this size, or else `access` itself.
Access *access_for_size(Access *access, size_t size);

/// Checks each address that is not null. Where `base` is null, each is its own.
void access_lanes(Access *access, const void *base, const char *const *addresses, size_t count,
                  size_t size, const Site *site);
void access_move(const void *to_base, const char *to, const void *from_base, const char *from,
                 size_t size, const Site *site);
/// The same, for ranges that may not overlap.
void access_copy(const void *to_base, const char *to, const void *from_base, const char *from,
                 size_t size, const Site *site);

typedef struct UnrankedMemref UnrankedMemref;
/// For the runtime library's memrefCopy.
void access_copy_memref(size_t element_size, const UnrankedMemref *from, const UnrankedMemref *to,
                        const Site *site);
/// For its printMemref functions, with and without their C interface.
void access_show(const UnrankedMemref *memref, size_t element_size, const Site *site);
void access_show_parts(int64_t rank, const void *descriptor, size_t element_size, const Site *site);
/// For a pointer that any other library function gets. All that it leads to counts as written.
void access_hand_over(const void *pointer);

/// The program's stack is kept in blocks too.
void *access_push(size_t size, size_t alignment);
Block *access_stack_top(void);
void access_pop_to(const Block *top);

#endif
