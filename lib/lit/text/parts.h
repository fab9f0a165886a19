// The parts of a lit test.
#ifndef MLIRSH_LIT_TEXT_PARTS_H
#define MLIRSH_LIT_TEXT_PARTS_H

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

/// The text with `ir` in the place of a part. What that part says to lit stays, as it is for all.
GBytes *lit_replace_part(Span text, int number, Span ir);

#endif
