// Connects completions/ to Readline's Tab key.
#ifndef MLIRSH_REPL_PROMPT_TAB_H
#define MLIRSH_REPL_PROMPT_TAB_H

#include "lib/session/session.h"

void tab_install(Session *session);

/// Adds a finished line to the entry that Tab goes on from; null starts a new entry.
void tab_note_line(const char *line);

#endif
