// Putting a difference between two runs into words.
#ifndef MLIRSH_CHECK_DIFFERENCE_H
#define MLIRSH_CHECK_DIFFERENCE_H

#include "lib/protocol/messages.h"

/// Indented lines.
char *statistics_describe(const Statistics *statistics);
char *difference_describe(const Difference *difference);
/// Either may be null.
bool differences_equal(const Difference *a, const Difference *b);

#endif
