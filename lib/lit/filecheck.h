// Checking the result against the loaded text's own CHECK and expected-* lines.
#ifndef MLIRSH_LIT_FILECHECK_H
#define MLIRSH_LIT_FILECHECK_H

#include "lib/session/session.h"

/// Judges the loaded RUN line, or with `all` every one on the whole file. It fails unless the test
/// passes.
LitVerdict *session_filecheck(Session *session, bool all, GError **error);

/// Hears of a test's verdict, as they come. `failure` is null if it passes.
typedef void FileVerdict(const char *path, const GError *failure, void *data);

/// Judges every RUN line of each file, side by side.
bool session_filecheck_files(Session *session, const GPtrArray *paths, FileVerdict *hear,
                             void *data, GError **error);

#endif
