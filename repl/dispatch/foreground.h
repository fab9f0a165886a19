// Running the user's programs on the shell's own streams. Each fails unless the program succeeds.
#ifndef MLIRSH_REPL_DISPATCH_FOREGROUND_H
#define MLIRSH_REPL_DISPATCH_FOREGROUND_H

#include "repl/dispatch/command.h"

bool run_in_foreground(const Shell *shell, const char *const *argv, const char *what,
                       GError **error);
/// `command` is for /bin/sh.
bool pipe_into(const Shell *shell, const char *command, Span input, GError **error);

#endif
