// PCRE2's regular expressions on bytes. Only LF ends a line, and \s and \w match only ASCII.
// A pattern is compiled once, and one that is not valid matches nothing.
#ifndef MLIRSH_SUPPORT_REGEX_H
#define MLIRSH_SUPPORT_REGEX_H

#include "lib/support/text.h"

enum { REGEX_GROUPS = 8 };

typedef struct {
  bool found;
  Span group[REGEX_GROUPS]; ///< The whole match, then each group. One with no part has null data.
} RegexMatch;

/// The first match in `text` after `previous`, or the first of all if that is null.
RegexMatch regex_find_after(const char *pattern, Span text, const RegexMatch *previous);

static inline RegexMatch regex_find(const char *pattern, Span text) {
  return regex_find_after(pattern, text, NULL);
}

static inline bool regex_matches(const char *pattern, const char *text) {
  return regex_find(pattern, span_of(text)).found;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared.
#define EACH_MATCH(name, pattern, text)                                                            \
  for (RegexMatch name = regex_find(pattern, text); name.found;                                    \
       name = regex_find_after(pattern, text, &name))
// NOLINTEND(bugprone-macro-parentheses)

/// A copy of one group of the first match, or null.
char *regex_capture(const char *pattern, Span text, int group);

/// A copy with each match replaced. In `replacement`, $1 or ${1} is a group, and $$ a dollar sign.
char *regex_replace(const char *pattern, const char *text, const char *replacement);

/// A pattern that matches these bytes.
char *regex_escape(Span text);

#endif
