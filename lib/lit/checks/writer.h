// Writing FileCheck patterns for printed IR, with a variable for each value and block.
#ifndef MLIRSH_LIT_CHECKS_WRITER_H
#define MLIRSH_LIT_CHECKS_WRITER_H

#include "lib/diff/listing.h"

typedef struct {
  Listing *listing;
  GHashTable *uses; ///< How a later pattern names a value, such as `%[[SUM]]`, by its definition.
  json_t *values;   ///< What each variable in scope stands for.
  json_t *taken;    ///< The keys are the names that a new variable may not have.
  GPtrArray *spare; ///< Names that new variables get first.
  bool is_plain;    ///< Patterns may hold no variable, as in a label.
} PatternWriter;

/// The spans that the other functions take lie in `output`.
PatternWriter *writer_new(Span output);
void writer_free(PatternWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PatternWriter, writer_free)

/// Forgets the variables, as FileCheck does at a label.
void writer_end_scope(PatternWriter *writer);
/// Tells it that a variable has been captured.
void writer_bind(PatternWriter *writer, const char *variable, Span value);
/// The definition of a value that `text` uses and that has no variable; or null.
const char *writer_find_unnamed(const PatternWriter *writer, Span text);

/// Appends a pattern for a part of a line.
void writer_append(PatternWriter *writer, GString *out, Span text);
/// The same for a whole line, so that no longer line matches.
void writer_append_line(PatternWriter *writer, GString *out, Span line);

/// `source` with checks of all of `output`. Those of a function stand before it, under a label.
void checks_write(GString *out, Span source, Span output, const char *prefix);

#endif
