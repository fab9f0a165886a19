// Checking the result against the loaded text's own CHECK and expected-* lines.
#ifndef MLIRSH_SESSION_LIT_CHECK_H
#define MLIRSH_SESSION_LIT_CHECK_H

#include "lib/session/session.h"

/// Sets `checked` to the names of what was checked, such as "CHECK" and "diagnostics".
bool session_filecheck(Session *session, GPtrArray *checked, GError **error);

#endif
