// The parts of a lit test.
#ifndef MLIRSH_LIT_LIT_H
#define MLIRSH_LIT_LIT_H

#include "lib/pipeline/source.h"

/// How many parts the `// -----` markers split the text into.
int lit_part_count(Span text);

/// The part that `choice` names by line or by number, after enough newlines to keep its line
/// numbers. `choice` then names it by number, which still holds when lines are added above.
GBytes *lit_part(Span text, const char *name, SourceChoice *choice, GError **error);

/// The part that holds a line. Both count from 1.
int lit_part_of_line(Span text, int line);

/// A part, without its markers.
Span lit_part_text(Span text, int number);

#endif
