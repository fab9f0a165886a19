// The lines of a test, with its FileCheck directives taken apart, while they are being changed.
#ifndef MLIRSH_LIT_CHECKS_SHEET_H
#define MLIRSH_LIT_CHECKS_SHEET_H

#include "lib/support/text.h"

typedef enum {
  CHECK_NONE,
  CHECK_PLAIN,
  CHECK_NEXT,
  CHECK_SAME,
  CHECK_NOT,
  CHECK_DAG,
  CHECK_LABEL,
  CHECK_EMPTY,
  CHECK_COUNT
} CheckKind;

/// Its text is `head`, `prefix`, `suffix`, `gap`, `pattern` and `end`. One that is no directive has
/// only the first and the last.
typedef struct {
  CheckKind kind;
  const char *head, *prefix;
  const char *suffix; ///< Such as `-NEXT`.
  const char *gap;    ///< From `{LITERAL}` or the colon on.
  const char *pattern;
  const char *end;
  int repairs;
  // What the last run of FileCheck said:
  bool has_failed;
  Span match; ///< Or what it forbids. Its data is null if there is none.
  int count;  ///< Of its matches.
  GArray *captures;
} Check;

typedef struct {
  GPtrArray *lines; ///< Checks.
  GStringChunk *texts;
} Sheet;

/// `comments` are the prefixes that make FileCheck skip a line.
Sheet sheet_read(Span text, const char *const *prefixes, const char *const *comments);
void sheet_clear(Sheet *sheet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sheet, sheet_clear)
GString *sheet_text(const Sheet *sheet);

static inline Check *sheet_at(const Sheet *sheet, int index) {
  return sheet->lines->pdata[index];
}
static inline bool check_is_literal(const Check *check) {
  return *check->gap == '{';
}

/// Adds a directive before the line `index`, laid out as `model` is.
Check *sheet_insert(Sheet *sheet, int index, const Check *model, CheckKind kind,
                    const char *pattern);
/// IR that stands on the same line stays.
void sheet_remove(Sheet *sheet, int index);
void sheet_set_kind(Sheet *sheet, Check *check, CheckKind kind, int count);

#endif
