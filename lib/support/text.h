// Small jobs on text: MLIR's string views, near matches, lines, and figures for people to read.
#ifndef MLIRSH_SUPPORT_TEXT_H
#define MLIRSH_SUPPORT_TEXT_H

#include <mlir-c/Support.h>

#include "lib/support/base.h"

/// A view of bytes that someone else owns. It need not end with a NUL.
typedef MlirStringRef Span;

static inline Span span_of(const char *text) {
  return (Span){text, strlen(text)};
}
static inline Span span_between(const char *start, const char *end) {
  return (Span){start, (size_t)(end - start)};
}
static inline const char *span_end(Span span) {
  return span.data + span.length;
}
static inline bool span_equal(Span a, Span b) {
  return a.length == b.length && (!a.length || memcmp(a.data, b.data, a.length) == 0);
}
static inline bool span_is(Span span, const char *text) {
  return span_equal(span, span_of(text));
}
static inline bool span_starts_with(Span span, const char *prefix) {
  return span.length >= strlen(prefix) && memcmp(span.data, prefix, strlen(prefix)) == 0;
}
static inline const char *span_find(Span span, const char *needle) {
  return memmem(span.data, span.length, needle, strlen(needle));
}
static inline char *span_copy(Span span) {
  return g_strndup(span.data ?: "", span.length);
}
/// As g_intern_string.
const char *span_intern(Span span);
/// Its data is null for a null string.
static inline Span span_of_string(const GString *text) {
  return text ? (Span){text->str, text->len} : (Span){NULL, 0};
}
Span span_of_bytes(GBytes *bytes);

/// A copy, followed by an uncounted NUL, as MLIR's parser needs it.
GBytes *span_to_bytes(Span span);

/// 32 hexadecimal digits that tell these bytes from any others.
char *span_digest(Span span);

Span span_trim(Span span);

/// For printf's "%.*s".
#define SPAN_ARGS(span) (int)(span).length, (span).data

/// Takes the first line, without its LF or CRLF, off `rest`. False when nothing is left.
bool span_next_line(Span *rest, Span *line);

int span_count_lines(Span text);

/// Lines `first` to `last` of a text, counted from 1, with their line ends.
Span span_lines(Span text, int first, int last);

/// MlirStringCallbacks: append to a GString, write to a FILE, add a copy to a GPtrArray.
void text_append(Span piece, void *string);
void text_write(Span piece, void *file);
void text_collect(Span piece, void *array);

bool text_matches_any(const char *word, const char *const *globs);
/// A word with no wildcard may be any part of a name, since those of patterns and passes are long.
bool name_matches(const char *glob, const char *name);

/// A GCompareFunc for arrays of strings.
int text_compare(gconstpointer a, gconstpointer b);

/// "; did you mean 'NEAREST'?", if `word` is likely a misspelling of a candidate; or else "".
char *text_did_you_mean(const char *word, const GPtrArray *candidates);

/// Appends `text` with control characters, but for newline and tab, spelt as escapes.
void text_append_visible(GString *out, Span text);

/// A message with the middle of each line left out where that is too long for anyone to read.
char *text_abridge(const char *message);

/// Reads a whole decimal number from `minimum` to `maximum`.
bool text_to_int(const char *text, int minimum, int maximum, int *value);

/// Short texts returned by value, for use as printf arguments.
typedef struct {
  char text[32];
} Figure;
Figure figure_seconds(double seconds);
Figure figure_bytes(uint64_t bytes);

/// Seconds on the monotonic clock.
double clock_seconds(void);

#endif
