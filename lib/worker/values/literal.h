// What the user types for an argument.
#ifndef MLIRSH_WORKER_VALUES_LITERAL_H
#define MLIRSH_WORKER_VALUES_LITERAL_H

#include "lib/worker/values/values.h"

typedef struct {
  int alias; ///< The argument that it shares a buffer with, or -1. The caller checks that it can.
  const char *file; ///< Or null.
  bool sets_sizes, sets_layout;
  uint64_t *cells; ///< Null if they are to be random.
  /// The cells repeat to fill the value: a splat has 1, or 2 if it is complex.
  int64_t cell_count;
} GivenValue;

/// Sets the dynamic sizes that the literal shows, and leaves the others negative.
bool literal_read(Value *value, const char *text, GivenValue *given, GError **error);

/// Sets the value's open sizes from the file, and gives its numbers in `cells`, an array of
/// uint64_t. It fails if the shape does not fit, or if the value's type would change a number.
/// The floats of a result are rounded instead.
bool npy_read(Value *value, const char *path, bool is_result, GArray *cells, GError **error);
/// The contents of such a file.
GString *npy_write(const Value *value);

#endif
