// Starting the shell again inside the --opt tool: the tool is run with a preloaded library that
// takes the place of its MlirOptMain. The shell's own command line goes along in the environment.
#ifndef MLIRSH_REPL_INSIDE_H
#define MLIRSH_REPL_INSIDE_H

#include "lib/pipeline/host.h"

/// Replaces this process by the tool. If that is not known to be safe, it returns the reason.
const char *inside_enter(HostConfig *host, char **argv);

/// In the tool: puts the environment back, and gives the shell's command line. That is `argv`
/// itself in a program that mlirsh_add_shell made.
char **inside_arrive(char **argv);

#endif
