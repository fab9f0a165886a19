// MLIR's diagnostics go into a job's standard error among the plain text, so that they keep their
// order. Each is the mark, the JSON object that `--json` shows, and a newline.
#ifndef MLIRSH_PROTOCOL_DIAGNOSTICS_H
#define MLIRSH_PROTOCOL_DIAGNOSTICS_H

#include "lib/support/error.h"
#include "lib/support/text.h"

#define DIAGNOSTIC_MARK '\x1e'

/// Takes the next piece off a job's log: plain `text`, or else a new `record`.
bool diagnostics_next(Span *log, Span *text, json_t **record);

/// Makes a diagnostic's message, which may be empty, the cause of a failure. The failure's own
/// message then ends with its gist, since the diagnostic may be far up the screen.
void diagnostic_give_cause(GError **error, const char *cause);

/// The op that a "failed to legalize" message names, or null for any other message. MLIR says this
/// in no other way. It serves only for advice.
char *diagnostic_illegal_op(const char *message);

#endif
