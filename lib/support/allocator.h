// jemalloc, where the program is linked with it. A shell that is embedded may have another
// allocator.
#ifndef MLIRSH_SUPPORT_ALLOCATOR_H
#define MLIRSH_SUPPORT_ALLOCATOR_H

#include <signal.h>
#include <stddef.h>

/// Gives freed memory back to the system. Running passes keep it, which spares them page faults.
void allocator_release(void);

/// A failed allocation ends a worker by this signal, which nothing else sends.
#define EXHAUSTION_SIGNAL (SIGRTMIN + 12)

/// For memory that is filled once and then only read. If it is large, it is then several times as
/// quick to fill, and costs a fork next to nothing.
void allocator_use_huge_pages(void *start, size_t size);
/// The same for about the next `size` bytes that are allocated.
void allocator_expect(size_t size);

#endif
