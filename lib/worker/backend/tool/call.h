// One call of the --opt tool, and what its status and messages mean.
#ifndef MLIRSH_WORKER_BACKEND_TOOL_CALL_H
#define MLIRSH_WORKER_BACKEND_TOOL_CALL_H

#include "lib/support/program.h"
#include "lib/worker/ir/module.h"

/// Standard input, by a name that no IR holds.
#define NAMELESS_INPUT "/dev/./fd/./0"

/// The view of more bytecode than this leaves out the constants that are longer than that.
enum { HEAVY_BYTES = 4 << 20 };
#define HEAVY_CONSTANT 1024

/// Calls the tool on `input` with the session's flags and `flags`. False only if it could not be
/// started.
bool tool_call(const Module *module, Span input, const char *const *flags, ProgramResult *result,
               GError **error);
/// The same for a call that runs passes. They may print, so the IR goes to a file of its own. The
/// result has that as its output, and what they printed among its messages.
bool tool_call_passes(const Module *module, Span input, const char *const *flags,
                      ProgramResult *result, GError **error);
/// Whether a call ended well and wrote something.
bool tool_succeeded(ProgramResult result);
/// The path by which the tool can open a file of this process, even behind a launcher.
char *tool_path_of(int fd);
/// The module as the tool can read it back exactly.
Span tool_input(Module *module);
/// Passes on the call's diagnostics, and gives its output. A call that did not succeed is a
/// failure of that kind, or a crash.
GBytes *tool_conclude(const Module *module, ProgramResult result, FailureKind kind, GError **error);
/// Calls and concludes.
GBytes *tool_filter(const Module *module, Span input, const char *const *flags, FailureKind kind,
                    GError **error);

/// The command of such a call, and the flags in it that are not the host's.
GStrv tool_flags(const Module *module, const char *const *flags);
GStrv tool_command(const Module *module, const char *const *flags);

#endif
