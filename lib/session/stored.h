// The steps of a log, which are stored and not computed.
#ifndef MLIRSH_SESSION_STORED_H
#define MLIRSH_SESSION_STORED_H

#include "lib/session/session.h"

/// Reads the source as a log, with a step for each dump.
Plan *stored_plan_new(Source *source, GError **error);

/// The dump of a step, or one symbol of it.
GBytes *stored_print(const Plan *plan, int step, const char *symbol, GError **error);
/// What `step` dumps, as it was after `earlier`.
GBytes *stored_earlier(Session *session, const Plan *plan, int earlier, int step, GError **error);
Census *stored_census(Session *session, GBytes *dump, GError **error);
/// The first step that the log marks as failed, or 0.
int stored_failed_step(const Plan *plan);
/// A row of `list`.
json_t *stored_describe_step(const Plan *plan, int step);
/// Whether a step dumps the whole module.
bool stored_is_whole(const Plan *plan, int step);

#endif
