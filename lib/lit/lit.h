// The parts and RUN lines of a lit test.
#ifndef MLIRSH_LIT_LIT_H
#define MLIRSH_LIT_LIT_H

#include "lib/model/source.h"

/// How many parts the `// -----` lines split the text into.
int lit_part_count(Span text);

/// The part that `choice` names by line or by number, after enough newlines to keep its line
/// numbers. `choice` then names it by number, which still holds when lines are added above.
GBytes *lit_part(Span text, const char *name, SourceChoice *choice, GError **error);

/// The RUN lines, with continuations joined and DEFINE and REDEFINE substitutions made. `folder` is
/// the test's own, for %p and %S.
GPtrArray *lit_run_lines(Span text, const char *folder);

#endif
