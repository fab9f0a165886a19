// The reader for a terminal: GNU Readline, with history and Tab.
#ifndef MLIRSH_REPL_PROMPT_PROMPT_H
#define MLIRSH_REPL_PROMPT_PROMPT_H

#include "lib/session/session.h"
#include "lib/support/base.h"
#include "repl/dispatch/reader.h"

/// Sets Readline up, loads the history, and greets the user.
Reader prompt_reader(Session *session);

void tab_install(Session *session);

/// Adds a finished line to the entry that Tab goes on from; null starts a new entry.
void tab_note_line(const char *line);

/// Gives the stored entries to Readline. False if there were none.
bool history_load(void);

void history_remember(const char *entry);

#endif
