// The handles of a transform script, by the names that they have in its text.
#ifndef MLIRSH_SESSION_HANDLES_H
#define MLIRSH_SESSION_HANDLES_H

#include "lib/session/place.h"

/// The ops that `name`, such as `%loop` or `%loops#1`, holds at a place.
Matches *place_handle_ops(Session *session, Place place, const PrintStyle *style, const char *name,
                          GError **error);

#endif
