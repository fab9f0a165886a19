// Going on from a guilty step to the guilty rewrite.
#ifndef MLIRSH_REDUCE_GUILTY_H
#define MLIRSH_REDUCE_GUILTY_H

#include "lib/exec/subject.h"
#include "lib/session/session.h"

// Each of these takes a step whose input is known to be good and whose result is known to be bad.
// The report is "rewrite" as docs/protocols.md describes it.

/// Bad is where the function differs from its reference.
json_t *guilty_of_difference(Session *session, int step, Subject *accused, GError **error);

/// Bad is where a command for /bin/sh fails on the IR.
json_t *guilty_of_command(Session *session, int step, const char *command, GError **error);

/// Bad is where the verifier says what it says in `failure`. Nobody asked for this search, so it
/// has a time limit.
json_t *guilty_of_invalid_ir(Session *session, const Plan *plan, const GError *failure,
                             GError **error);

#endif
