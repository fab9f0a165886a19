// Working on MLIR bytecode without reading the IR, whose dialects may be unknown.
#ifndef MLIRSH_IRTEXT_BYTECODE_H
#define MLIRSH_IRTEXT_BYTECODE_H

#include "lib/support/text.h"

/// The bytecode with `to` in the place of the string `from`, if it has that.
GBytes *bytecode_rename(GBytes *bytecode, const char *from, const char *to);

/// The part that holds its names and strings. Of anything else it gives the whole.
Span bytecode_strings(Span bytecode);

/// What the MLIR that wrote it calls itself; empty if it is no bytecode.
Span bytecode_producer(Span bytecode);

/// The major version of the MLIR that wrote it, or 0 if it does not say or is no bytecode.
int bytecode_release(Span bytecode);
int producer_release(Span name);

/// Whether two differ only in who wrote them.
bool bytecode_same_sections(Span a, Span b);

#endif
