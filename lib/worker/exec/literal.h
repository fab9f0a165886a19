// What the user types for an argument.
#ifndef MLIRSH_WORKER_EXEC_LITERAL_H
#define MLIRSH_WORKER_EXEC_LITERAL_H

#include "lib/worker/exec/values.h"

typedef struct {
  int alias; ///< The argument that it shares a buffer with, or -1. The caller checks that it can.
  bool sets_sizes;
  uint64_t *cells; ///< Null if they are to be random.
  /// The cells repeat to fill the value: a splat has 1, or 2 if it is complex.
  int64_t cell_count;
} GivenValue;

/// Sets the dynamic sizes that the literal shows, and leaves the others negative.
bool literal_read(Value *value, const char *text, GivenValue *given, GError **error);

#endif
