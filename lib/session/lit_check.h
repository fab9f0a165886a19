// Checking the result against the loaded text's own CHECK and expected-* lines.
#ifndef MLIRSH_SESSION_LIT_CHECK_H
#define MLIRSH_SESSION_LIT_CHECK_H

#include "lib/pipeline/command_line.h"
#include "lib/session/session.h"

/// The parts of a RUN line that `run` does not follow, each after a space.
char *lit_check_unfollowed(const CommandLine *line);

/// Judges the loaded RUN line, or with `all` every one on the whole file. If the test passes, gives
/// the names of what was checked, such as "CHECK" and "diagnostics".
json_t *session_filecheck(Session *session, bool all, GError **error);

#endif
