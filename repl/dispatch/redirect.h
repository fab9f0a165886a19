// Lines that end in `| PROGRAM`, `> FILE` or `>> FILE`.
#ifndef MLIRSH_REPL_DISPATCH_REDIRECT_H
#define MLIRSH_REPL_DISPATCH_REDIRECT_H

#include "repl/dispatch/command.h"

/// Like command_run_line, and it sends the command's output where the line says.
bool redirect_run_line(Shell *shell, const char *line, const char *body, GError **error);

#endif
