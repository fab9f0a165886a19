// The rewrites that a step is made of.
#ifndef MLIRSH_SESSION_REWRITE_LISTS_H
#define MLIRSH_SESSION_REWRITE_LISTS_H

#include "lib/protocol/kinds.h"
#include "lib/session/session.h"

typedef struct {
  GPtrArray *all;   ///< Of Rewrite; the one with number K is at K - 1.
  GError *failure;  ///< How the step ended, if it failed or died.
  RewritesEnd *end; ///< Null if it died.
  char *cycle;      ///< If it never ends: a sentence that names the rewrites that repeat.

  Plan *plan; ///< What it was made for.
  int step;
  guint64 versions[2];
} Rewrites;

/// Runs the step again to list them, unless they are remembered. It is borrowed until the command
/// ends, and does not fail just because the step does.
const Rewrites *session_rewrites(Session *session, const Plan *plan, int step, GError **error);

/// Frees the plans of the places inside steps, and the older lists.
void session_release_places(Session *session);

#endif
