// Going on from a guilty step to the guilty rewrite.
#ifndef MLIRSH_REDUCE_GUILTY_H
#define MLIRSH_REDUCE_GUILTY_H

#include "lib/check/subject.h"
#include "lib/session/session.h"

typedef struct {
  int step;
  bool counts_attempts; ///< Beside a tool, the numbers are those of attempts at patterns.
  int count;            ///< Of the step's rewrites.
  int first, last;      ///< The fault is in one of these.
  int executions;
  bool is_finished; ///< The search did not run out of time.
  // The rest is there only if it is one rewrite.
  Rewrite *rewrite;
  char *diff;
  bool diff_is_cut;
  int removed, added;
} GuiltyRewrite;

void guilty_rewrite_free(GuiltyRewrite *guilty);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GuiltyRewrite, guilty_rewrite_free)

// Each of these takes a step whose input is known to be good and whose result is known to be bad.

/// Bad is where the function differs from its reference. `location`, if given, is that of the op
/// whose value goes wrong.
GuiltyRewrite *guilty_of_difference(Session *session, int step, Subject *accused,
                                    const char *location, GError **error);

/// Bad is where a command for /bin/sh fails on the IR.
GuiltyRewrite *guilty_of_command(Session *session, int step, const char *command, GError **error);

/// Bad is where the verifier says what it says in `failure`. Nobody asked for this search, so it
/// has a time limit.
GuiltyRewrite *guilty_of_invalid_ir(Session *session, const Plan *plan, const GError *failure,
                                    GError **error);

#endif
