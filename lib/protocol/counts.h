// Arithmetic on the counts of a Census.
#ifndef MLIRSH_PROTOCOL_COUNTS_H
#define MLIRSH_PROTOCOL_COUNTS_H

#include "lib/support/base.h"

/// The counts of ops summed by dialect.
json_t *counts_by_dialect(const json_t *ops);
/// The counts of `after` less those of `before`, leaving out what is equal.
json_t *counts_difference(const json_t *before, const json_t *after);
/// How many ops match a glob.
int counts_matching(const json_t *ops, const char *glob);

#endif
