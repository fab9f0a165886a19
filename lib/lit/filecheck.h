// Checking the result against the loaded text's own CHECK and expected-* lines.
#ifndef MLIRSH_LIT_FILECHECK_H
#define MLIRSH_LIT_FILECHECK_H

#include "lib/session/session.h"

/// Judges the loaded RUN line, or with `all` every one on the whole file. It fails unless the test
/// passes. With `update`, the verdict is on the text that it gives, which is not yet written.
LitVerdict *session_filecheck(Session *session, bool all, bool update, GError **error);

typedef struct {
  const char *path;
  Span text;
  const LitVerdict *verdict; ///< Null unless it passes.
  const GError *failure;
} FileVerdict;

/// Judges every RUN line of each file, side by side, and tells each verdict as it comes.
bool session_filecheck_files(Session *session, const GPtrArray *paths, bool update,
                             void (*hear)(const FileVerdict *verdict, void *data), void *data,
                             GError **error);

#endif
