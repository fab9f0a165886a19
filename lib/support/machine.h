// What this process may use of the machine.
#ifndef MLIRSH_SUPPORT_MACHINE_H
#define MLIRSH_SUPPORT_MACHINE_H

#include "lib/support/base.h"

/// The memory and the cores of this machine, or of the control group if that has less.
int64_t machine_memory(void);
int machine_cores(void);

typedef struct {
  int64_t memory;
  int64_t cores; ///< A share of a core counts as one.
} MachineLimits;

/// The limits, or INT64_MAX, of the control groups under `root` that `membership` lists, as
/// /proc/self/cgroup does.
MachineLimits machine_group_limits(const char *root, const char *membership);

#endif
