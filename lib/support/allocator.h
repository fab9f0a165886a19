// jemalloc, where the program is linked with it. A shell that is embedded may have another
// allocator.
#ifndef MLIRSH_SUPPORT_ALLOCATOR_H
#define MLIRSH_SUPPORT_ALLOCATOR_H

#include <stdbool.h>

/// Gives freed memory back to the system. Running passes keep it, which spares them page faults.
void allocator_release(void);

/// From now on a failed allocation in LLVM or C++ ends this process, and its forks, by a signal
/// that nothing else sends.
void allocator_die_when_exhausted(void);
bool allocator_is_exhaustion(int signal_number);

#endif
