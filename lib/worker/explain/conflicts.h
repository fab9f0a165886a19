// The reasons of One-Shot Bufferize for giving operands buffers of their own.
#ifndef MLIRSH_WORKER_EXPLAIN_CONFLICTS_H
#define MLIRSH_WORKER_EXPLAIN_CONFLICTS_H

#include <glib.h>

#include "lib/worker/mlir/Conflicts.h"

/// An operand of an op, or one of its results or block arguments.
typedef struct {
  MlirOperation op; ///< Null if there is none.
  const char *kind; ///< "operand", "result" or "argument".
  int number;
  MlirValue value;
} Site;

/// Either a read and a write, or a value that may not be written.
typedef struct {
  Site operand; ///< That is not used in place.
  Site read, write, read_only;
} Cause;

/// Takes the analysis's attributes off the ops under `root`, and gives a Cause for each operand
/// that they explain.
GArray *conflicts_collect(MlirOperation root, MlirshAnalysis analysis);

#endif
