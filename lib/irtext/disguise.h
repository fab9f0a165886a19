// MLIR refuses a memref or vector that holds a type or attribute of a dialect that it does not
// know. With a prefix before it, the whole type is of such a dialect, and is kept as text.
#ifndef MLIRSH_IRTEXT_DISGUISE_H
#define MLIRSH_IRTEXT_DISGUISE_H

#include "lib/support/text.h"

/// Generic IR with that prefix before each such type and each dense_resource, followed by a NUL.
GBytes *disguise_types(Span generic);
/// Takes the prefixes out again.
void disguise_remove(GString *text);

#endif
