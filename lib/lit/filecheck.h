// Checking the result against the loaded text's own CHECK and expected-* lines.
#ifndef MLIRSH_LIT_FILECHECK_H
#define MLIRSH_LIT_FILECHECK_H

#include "lib/session/session.h"

/// Judges the loaded RUN line, or with `all` every one on the whole file. It fails unless the test
/// passes.
LitVerdict *session_filecheck(Session *session, bool all, GError **error);

#endif
