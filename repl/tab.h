// Connects completions/ to Readline's Tab key.
#ifndef MLIRSH_REPL_TAB_H
#define MLIRSH_REPL_TAB_H

#include "lib/session/session.h"

void tab_install(Session *session);

#endif
