// What this process may use of the machine.
#ifndef MLIRSH_SUPPORT_MACHINE_H
#define MLIRSH_SUPPORT_MACHINE_H

#include "lib/support/base.h"

/// The memory of this machine, or of the control group if that is less.
int64_t machine_memory(void);
int machine_cores(void);

#endif
