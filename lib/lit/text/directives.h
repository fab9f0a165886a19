// What the comments of a test say to lit: RUN lines, substitutions and conditions.
#ifndef MLIRSH_LIT_TEXT_DIRECTIVES_H
#define MLIRSH_LIT_TEXT_DIRECTIVES_H

#include "lib/protocol/messages.h"
#include "lib/support/text.h"

/// The folder of %t. No such folder can exist; its files are held in memory.
#define LIT_TEMPORARY "/dev/null/Output"

/// The RUN lines of a test, and what keeps it from being judged.
LitTest *lit_read_directives(Span text);

/// Whether a line is a comment with a RUN line, a substitution or a condition.
bool lit_is_directive(Span line);

/// Makes the substitutions of lit and of MLIR's suite for the test at `path`. `unknown`, if given,
/// gets the first one that neither has.
char *lit_expand(const char *text, const char *path, const char **unknown);

/// Makes only those that a pass's options need: the test's folder, and separators.
char *lit_expand_folder(const char *text, const char *path);

/// Whether the text has a FileCheck directive with this prefix.
bool lit_uses_prefix(Span text, const char *prefix);

#endif
