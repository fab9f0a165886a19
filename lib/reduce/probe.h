// Judging IR by a command of the user's, for `bisect !` and `reduce !`.
#ifndef MLIRSH_REDUCE_PROBE_H
#define MLIRSH_REDUCE_PROBE_H

#include "lib/session/place.h"
#include "lib/support/program.h"

/// Gives the IR at a place to a command for /bin/sh, which accepts it if the status is 0. Fails if
/// there is no such IR, if the command cannot be run, or if it outlasts `seconds`, unless that is
/// 0.
bool probe_run(Session *session, Place place, const char *command, double seconds,
               ProgramResult *result, GError **error);

#endif
