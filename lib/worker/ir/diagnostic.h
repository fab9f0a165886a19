// Writing MLIR's diagnostics into a job's standard error; see lib/protocol/diagnostics.h.
#ifndef MLIRSH_WORKER_IR_DIAGNOSTIC_H
#define MLIRSH_WORKER_IR_DIAGNOSTIC_H

#include "lib/protocol/diagnostics.h"
#include "lib/worker/ir/module.h"

/// The module must stay where it is.
void diagnostics_attach(Module *module);

/// Writes the record of a diagnostic that came from elsewhere.
void diagnostics_report(const Module *module, json_t *record);
void diagnostics_warn(const Module *module, MlirLocation location, const char *message);
/// Cuts a message short where it shows a large op.
void diagnostics_abridge(GString *message);

/// Records about `file` get their line of `text` as "quote", since the file may have changed.
void diagnostics_quote_from(const char *file, const char *text);
/// From now on writes plain text, for a job whose output a person reads directly.
void diagnostics_write_plainly(void);

/// From now on the diagnostics go to `records` instead, until that is null.
void diagnostics_divert(GString *records);
/// Verifies an op or all of the IR, with the diagnostics going to `records` instead.
bool diagnostics_verify_aside(MlirOperation op, GString *records);
bool diagnostics_verify_module_aside(Module *module, GString *records);
/// The first error of the last such call, cut short as JobStatus.cause is.
const char *diagnostics_cause_aside(void);

/// Calls `listener` with each error's message before it is written.
void diagnostics_listen(void (*listener)(const char *message, void *data), void *data);

#endif
