// One call of the --opt tool, and what its status and messages mean.
#ifndef MLIRSH_WORKER_BACKEND_TOOL_CALL_H
#define MLIRSH_WORKER_BACKEND_TOOL_CALL_H

#include "lib/support/program.h"
#include "lib/worker/ir/module.h"

/// Calls the tool on `input` with the session's flags and `flags`. False only if it could not be
/// started.
bool tool_call(const Module *module, Span input, const char *const *flags, ProgramResult *result,
               GError **error);
/// The module as the tool can read it back exactly.
Span tool_input(Module *module);
/// Passes on the call's diagnostics, and turns a bad status into a failure of that kind, or a
/// crash. Gives its standard output.
GBytes *tool_conclude(const Module *module, ProgramResult result, FailureKind kind, GError **error);
/// Calls and concludes.
GBytes *tool_filter(const Module *module, Span input, const char *const *flags, FailureKind kind,
                    GError **error);

/// The command of such a call.
GStrv tool_command(const Module *module, const char *const *flags);

#endif
