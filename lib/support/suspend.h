// Ctrl-Z for programs in process groups of their own, which the terminal does not reach.
#ifndef MLIRSH_SUPPORT_SUSPEND_H
#define MLIRSH_SUPPORT_SUSPEND_H

#include <sys/types.h>

/// Until it is forgotten, the group stops and continues with this process. Any thread may call
/// these.
void suspend_include(pid_t group);
void suspend_forget(pid_t group);

#endif
