// The parts of a module's print, as MLIR of any version lays out its generic form.
#ifndef MLIRSH_IRTEXT_GENERIC_H
#define MLIRSH_IRTEXT_GENERIC_H

#include "lib/support/text.h"

/// The aliases and ops, without the resources after them.
Span generic_body(Span print);
/// Appends the definitions of all aliases, or of those that are no locations.
void generic_write_definitions(Span print, GString *out);
void generic_write_aliases(Span print, GString *out);
/// Appends the dialects' resources, if there are any, as they end a file.
void generic_write_resources(Span print, GString *out);
/// A file with only the other resources, followed by a NUL.
GBytes *generic_external_resources(Span print);

/// Generic IR with only the names, nesting, symbols and file positions of the ops, followed by a
/// NUL. Any MLIR can parse it.
GBytes *generic_outline(Span body);

/// Text as it stands between the quotes of a string.
char *generic_escape(const char *text);

#endif
