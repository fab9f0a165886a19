// The command history, kept under $XDG_STATE_HOME. Each entry is appended at once, so shells that
// share the file lose nothing.
#ifndef MLIRSH_REPL_PROMPT_HISTORY_H
#define MLIRSH_REPL_PROMPT_HISTORY_H

#include "lib/support/base.h"

/// Gives the stored entries to Readline. False if there were none.
bool history_load(void);

void history_remember(const char *entry);

#endif
