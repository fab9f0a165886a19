// The steps of a log, which are stored and not computed.
#ifndef MLIRSH_SESSION_STORED_H
#define MLIRSH_SESSION_STORED_H

#include "lib/session/session.h"

/// Reads the source as a log, with a step for each pass.
Plan *stored_plan_new(Source *source, GError **error);

/// All that a step dumped, or one symbol of it.
GBytes *stored_print(const Plan *plan, int step, const char *symbol, GError **error);
/// The whole module after a step, if the log determines it.
GBytes *stored_module(const Plan *plan, int step, GError **error);
/// What `step` dumps, as it was after `earlier`.
GBytes *stored_earlier(Session *session, const Plan *plan, int earlier, int step, GError **error);
/// A plan whose source is some dumps, for a job to answer questions on.
Plan *stored_plan_of_dumps(GBytes *dumps);
Census *stored_census(Session *session, GBytes *dumps, GError **error);
/// The first step that the log marks as failed, or 0.
int stored_failed_step(const Plan *plan);
/// The rows of `list`.
json_t *stored_list(const Plan *plan);
/// Whether a step dumps the whole module.
bool stored_is_whole(const Plan *plan, int step);

#endif
