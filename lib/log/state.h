// The module at a step of a log: its last whole dump, with the later dumps of its parts put in.
#ifndef MLIRSH_LOG_STATE_H
#define MLIRSH_LOG_STATE_H

#include "lib/log/log.h"

/// Goes through a log. Asking for steps in rising order is quickest.
typedef struct LogState LogState;

LogState *log_state_new(const Log *log);
void log_state_free(LogState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogState, log_state_free)

/// The whole module after a step. Null, with the reason, if the log does not determine it.
GBytes *log_state_module(LogState *state, int step, GError **error);

/// What the ops that `step` dumps looked like after `earlier`. Null if the log shows none of them.
/// If it shows only some, `is_partial` is set and the rest is taken from `step`.
GBytes *log_state_earlier(LogState *state, int earlier, int step, bool *is_partial);

#endif
