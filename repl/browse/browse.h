// The full-screen viewer of the pipeline.
#ifndef MLIRSH_REPL_BROWSE_BROWSE_H
#define MLIRSH_REPL_BROWSE_BROWSE_H

#include "lib/session/session.h"

/// Starts at a step, or at its rewrite if that is not 0, and returns when the user leaves.
bool browse_pipeline(Session *session, int step, int rewrite, GError **error);

#endif
