// Many lit tests at once.
#ifndef MLIRSH_LOAD_SUITE_H
#define MLIRSH_LOAD_SUITE_H

#include "lib/session/session.h"

/// One part of a test, with one of its RUN lines.
typedef struct {
  const char *path; ///< Interned.
  GBytes *file;
  SourceChoice choice;
  Span text;
} SuitePart;

/// The files that these files, folders and globs name, in order. Of a folder they are all that end
/// in .mlir. It fails if one of the names gives none.
GPtrArray *suite_files(const char *const *names, GError **error);

/// The SuiteParts of those files. If the session has steps, a part comes once, and not for each RUN
/// line.
GPtrArray *suite_parts(Session *session, const GPtrArray *files, GError **error);

typedef struct {
  /// Runs in a lane. `plan` is null if the part cannot be loaded, and `failure` then says why.
  json_t *(*examine)(Session *session, const Plan *plan, const GError *failure);
  /// Gets what that has returned, in the order of the parts.
  void (*hear)(const SuitePart *part, json_t *result, void *data);
  void *data;
} SuiteWork;

/// Works on the parts side by side.
bool suite_run(Session *session, const GPtrArray *parts, SuiteWork work, GError **error);

/// As `load` takes it.
char *suite_part_name(const SuitePart *part);

#endif
