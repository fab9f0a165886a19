// What functions.c learns of a function besides its types.
#ifndef MLIRSH_WORKER_EXEC_SURVEY_H
#define MLIRSH_WORKER_EXEC_SURVEY_H

#include "lib/protocol/messages.h"
#include "lib/worker/ir/walk.h"

/// An op at the top of the module, with the distinct tokens of its text.
typedef struct {
  MlirOperation op;
  GPtrArray *words;
  GPtrArray *symbols;
  bool has_scalable_vectors;
  double work;   ///< See work_of.
  uint64_t form; ///< A hash of its text without the floats in it.
} TopOp;

static inline bool is_function(MlirOperation op) {
  return strcmp(op_name(op), "func.func") == 0 || strcmp(op_name(op), "llvm.func") == 0;
}

static inline bool top_has_word(const TopOp *top, const char *word) {
  return g_ptr_array_find_with_equal_func(top->words, word, g_str_equal, NULL);
}

/// `reached` has the TopOp of a function, and of all that it refers to.
Hints hints_of(const GPtrArray *reached);

/// 0 if they do none, or if the count could be wrong: for a dynamic size or trip count, a branch,
/// or arithmetic that is not spelt out, as in a softmax.
/// `symbols` starts null, and is kept for all the functions of a module; the caller destroys it.
double operations_of(MlirOperation function, MlirSymbolTable *symbols);

/// About how many times the innermost ops run, as far as sizes and bounds are fixed. Calls count as
/// nothing, and weights by their size.
double work_of(MlirOperation op);

#endif
