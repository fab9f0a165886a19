// jemalloc, where the program is linked with it. A shell that is embedded may have another
// allocator.
#ifndef MLIRSH_SUPPORT_ALLOCATOR_H
#define MLIRSH_SUPPORT_ALLOCATOR_H

#include <signal.h>

/// Gives freed memory back to the system. Running passes keep it, which spares them page faults.
void allocator_release(void);

/// A failed allocation ends a worker by this signal, which nothing else sends.
#define EXHAUSTION_SIGNAL (SIGRTMIN + 12)

#endif
