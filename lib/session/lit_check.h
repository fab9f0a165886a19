// Checking the result against the loaded text's own CHECK and expected-* lines.
#ifndef MLIRSH_SESSION_LIT_CHECK_H
#define MLIRSH_SESSION_LIT_CHECK_H

#include "lib/pipeline/command_line.h"
#include "lib/session/session.h"

/// The parts of a RUN line that `run` does not follow, each after a space.
char *lit_check_unfollowed(const CommandLine *line);

/// Sets `checked` to the names of what was checked, such as "CHECK" and "diagnostics".
bool session_filecheck(Session *session, GPtrArray *checked, GError **error);

#endif
