// What to try next, after a pass has failed.
#ifndef MLIRSH_REPL_DISPATCH_ADVICE_H
#define MLIRSH_REPL_DISPATCH_ADVICE_H

#include "repl/dispatch/command.h"

/// If a step of `plan` is to blame, remembers the failure and adds to its message.
void advise_on_failure(Shell *shell, const Plan *plan, GError **error);

#endif
