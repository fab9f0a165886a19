// Counting the IR after a step, and telling whether the step changed it.
#ifndef MLIRSH_WORKER_IR_CENSUS_H
#define MLIRSH_WORKER_IR_CENSUS_H

#include "lib/worker/ir/module.h"

/// Counts the module and updates its fingerprint and sizes. The answer has:
///   "total"    the number of ops, the root included
///   "ops"      the number of each op, by name
///   "nests"    the paths below the root that a pipeline can nest on, as "gpu.module/gpu.func"
///   "features" counts of what steers a lowering: the types ":tensor", ":sparse", ":quant" and
///              ":layout" (not strided), ":elementwise" ops on tensors, and ":loop-alloca"
///   "changed"  whether anything but locations differs from the last census
///   "relocated" whether any location does
///   "root"     the name of the top op
json_t *census_take(Module *module);

/// The counts of a census summed by dialect.
json_t *census_by_dialect(const json_t *ops);

/// The counts of `after` less those of `before`, leaving out what is equal.
json_t *census_difference(const json_t *before, const json_t *after);

/// How many ops match a glob.
int census_count(const json_t *ops, const char *glob);

#endif
