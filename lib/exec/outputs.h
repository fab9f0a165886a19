// Comparing what two runs of a program gave.
#ifndef MLIRSH_EXEC_OUTPUTS_H
#define MLIRSH_EXEC_OUTPUTS_H

#include "lib/support/text.h"

/// Null if `got` agrees with `expected`, and otherwise the lines where they first differ. Addresses
/// and the layouts of printed memrefs are ignored, and floats may differ by `tolerance`, relatively
/// or absolutely. `again`, if its data is not null, is another run of what gave `expected`;
/// wherever those two differ, anything goes.
char *outputs_difference(Span expected, Span again, Span got, double tolerance);

#endif
