// The reader for a terminal: GNU Readline, with history and Tab.
#ifndef MLIRSH_REPL_PROMPT_PROMPT_H
#define MLIRSH_REPL_PROMPT_PROMPT_H

#include "lib/session/session.h"
#include "repl/dispatch/reader.h"

/// Sets Readline up, loads the history, and greets the user.
Reader prompt_reader(Session *session);

#endif
