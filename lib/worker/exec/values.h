// Scalars, tensors and memrefs as MLIR's calling convention passes them.
#ifndef MLIRSH_WORKER_EXEC_VALUES_H
#define MLIRSH_WORKER_EXEC_VALUES_H

#include "lib/worker/ir/module.h"

/// An argument or a result.
typedef struct {
  MlirType type;
  MlirType element;
  int rank; ///< -1 for a scalar.
  /// A scalar's bytes; or a descriptor: two pointers, the offset, the sizes and the strides.
  int64_t *words;
} Value;

/// Fails for a type that cannot be passed, such as a vector.
bool value_init(Value *value, MlirType type, GError **error);

/// How many parameters it becomes in LLVM, each one of its words.
int value_word_count(const Value *value);

/// Its size and alignment in a struct of results.
size_t value_size(const Value *value);
size_t value_alignment(const Value *value);

/// Takes the sizes from its type and from the literal, which may be null. Others are left negative.
void value_read_sizes(Value *value, const char *literal);

/// Gives the sizes that are still open the one that the literals show. A guess between two could
/// make the program read out of bounds, so that is an error.
bool values_settle_sizes(Value *values, guint count, GError **error);

/// Once its sizes are settled, fills it from an MLIR literal, or with random numbers if that is
/// null.
bool value_fill(Value *value, const char *literal, GRand *random, bool is_signed, GError **error);

/// As an MLIR literal; its numbers as element_append prints them.
char *value_text(const Value *value, bool exact);

#endif
