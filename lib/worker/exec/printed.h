// Comparing what two runs of a program printed.
#ifndef MLIRSH_WORKER_EXEC_PRINTED_H
#define MLIRSH_WORKER_EXEC_PRINTED_H

#include "lib/worker/exec/tolerance.h"

/// The largest finite magnitude of a float in the text.
double printed_largest(Span text);

/// Null if `got` agrees with `expected`, and otherwise the lines where they first differ. Addresses
/// and the layouts of printed memrefs are ignored. `again`, if not empty, is another run of what
/// gave `expected`, and shows how far each word may move. `saw_something` is set if a word was
/// compared.
char *printed_difference(Span expected, Span again, Span got, Tolerance tolerance,
                         bool *saw_something);

#endif
