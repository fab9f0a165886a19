// Changing a string in MLIR bytecode without reading the IR, whose dialects may be unknown.
#ifndef MLIRSH_IRTEXT_BYTECODE_H
#define MLIRSH_IRTEXT_BYTECODE_H

#include "lib/support/text.h"

/// The bytecode with `to` in the place of the string `from`, if it has that.
GBytes *bytecode_rename(GBytes *bytecode, const char *from, const char *to);

#endif
