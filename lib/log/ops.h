// Finding and counting the ops in the dumps of a log: by a parse if there can be one, and else from
// their text.
#ifndef MLIRSH_LOG_OPS_H
#define MLIRSH_LOG_OPS_H

#include "lib/session/session.h"

bool log_ops_find(Session *session, GBytes *dumps, const FindRequest *request, Reply *reply,
                  GError **error);

/// Counts each of two texts that is not null. The caller owns the counts, even after a failure.
bool log_ops_count(Session *session, GBytes *const dumps[2], Census *counts[2], GError **error);

#endif
