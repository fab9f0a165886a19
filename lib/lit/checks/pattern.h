// Comparing a FileCheck pattern with text that it may not match, and rewording it so that it does.
#ifndef MLIRSH_LIT_CHECKS_PATTERN_H
#define MLIRSH_LIT_CHECKS_PATTERN_H

#include "lib/lit/checks/writer.h"

typedef struct Pattern Pattern;

/// A variable that has none of these `values` matches anything.
Pattern *pattern_new(Span text, bool is_literal, const json_t *values);
void pattern_free(Pattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pattern, pattern_free)

#define PATTERN_MATCHES 2.0
/// PATTERN_MATCHES, or else the share of the pattern's own words that the line has.
double pattern_likeness(const Pattern *pattern, Span line);

/// A pattern for `line`, or the part of it that the old one was about. It keeps each word that
/// still matches, unless `anew`, and in any case the names of variables.
char *pattern_reword(const Pattern *pattern, PatternWriter *writer, Span line, bool anew);

#endif
