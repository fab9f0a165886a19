// MLIR's diagnostics, written into a job's standard error as records among the plain text, so that
// they keep their order. A record is the mark, a JSON object, and a newline; the object has
// "severity", "message", "notes" and, where known, "file", "line" and "column".
#ifndef MLIRSH_WORKER_IR_DIAGNOSTIC_H
#define MLIRSH_WORKER_IR_DIAGNOSTIC_H

#include "lib/worker/ir/module.h"

#define DIAGNOSTIC_MARK '\x1e'

/// The module must stay where it is.
void diagnostics_attach(Module *module);

/// Records about `file` get their line of `text` as "quote", since the file may have changed.
void diagnostics_quote_from(const char *file, const char *text);
/// From now on writes plain text, for a job whose output a person reads directly.
void diagnostics_write_plainly(void);

/// Sends records to `records` instead, until it is called with null.
void diagnostics_divert(GString *records);

/// The first error since the last call of diagnostics_divert, cut short as JobStatus.cause is.
const char *diagnostics_diverted_cause(void);

/// Calls `listener` with each error's message before it is written.
void diagnostics_listen(void (*listener)(const char *message, void *data), void *data);

/// Takes the next piece off a job's log: plain `text`, or else a new `record`.
bool diagnostics_next(Span *log, Span *text, json_t **record);

/// The op that a "failed to legalize" message names, or null for any other message.
char *diagnostic_illegal_op(const char *message);

#endif
