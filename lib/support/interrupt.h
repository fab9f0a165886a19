// Ctrl-C. The handler only sets a flag; whoever waits looks at it.
#ifndef MLIRSH_SUPPORT_INTERRUPT_H
#define MLIRSH_SUPPORT_INTERRUPT_H

#include "lib/support/base.h"

/// Catches SIGINT so that it breaks system calls, and makes failed writes errors, not signals.
/// Signals that end other processes end this one even as a container's first.
void interrupt_install(void);

/// Gives a program that is about to start the default handling of those signals.
void interrupt_restore_defaults(void);

/// Gives this process, but not its forks, another source of interrupts. Whoever waits calls
/// interrupt_listen now and then, and so `listener`, which may call interrupt_request.
/// It gives the listener before.
typedef void (*InterruptListener)(void);
InterruptListener interrupt_set_listener(InterruptListener listener);
void interrupt_listen(void);

void interrupt_request(void);
bool interrupt_requested(void);
void interrupt_clear(void);

/// Fails with FAILURE_INTERRUPTED if Ctrl-C was pressed.
bool interrupt_check(GError **error);

#endif
