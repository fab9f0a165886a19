// Parsing a plan's source, with advice if that fails.
#ifndef MLIRSH_SESSION_PARSE_H
#define MLIRSH_SESSION_PARSE_H

#include "lib/session/session.h"

/// The census of the source, borrowed as from engine_census.
const Census *session_parse(Session *session, const Plan *plan, GError **error);

#endif
