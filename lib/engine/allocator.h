// jemalloc, where the program is linked with it. A shell that is embedded may have another
// allocator.
#ifndef MLIRSH_ENGINE_ALLOCATOR_H
#define MLIRSH_ENGINE_ALLOCATOR_H

/// Gives freed memory back to the system. Running passes keep it, which spares them page faults.
void allocator_release(void);

#endif
