// Ways of making IR smaller. They need not leave it valid: the verifier is asked afterwards.
#ifndef MLIRSH_WORKER_QUERIES_MUTATE_H
#define MLIRSH_WORKER_QUERIES_MUTATE_H

#include "lib/worker/ir/module.h"

typedef enum {
  MUTATE_TOP_OPS,     ///< Erase functions and other ops directly in a module.
  MUTATE_RESULTS,     ///< Make a function return nothing.
  MUTATE_OPS,         ///< Erase ops; their users get new arguments of the function.
  MUTATE_BLOCKS,      ///< Erase blocks; branches to them go to the next.
  MUTATE_OPS_FORWARD, ///< Erase ops; their users get an operand of the same type.
  MUTATE_UNWRAP,      ///< Put the body of an op in its place.
  MUTATE_ARGUMENTS,   ///< Drop the arguments that a function does not use.
  MUTATE_ATTRIBUTES,  ///< Drop attributes that do not belong to the op itself.
  MUTATION_COUNT,
} Mutation;

/// What a mutation can be made to, in preorder: blocks for MUTATE_BLOCKS, and otherwise ops.
GPtrArray *mutation_targets(const Module *module, Mutation mutation);

/// Makes it to the targets from `first` up to `end`. False if that changed nothing.
bool mutation_apply(Module *module, Mutation mutation, guint first, guint end);

/// Whether there is a function of that name with no arguments, which mlir-runner could call.
bool mutation_has_entry_point(const Module *module, const char *name);

#endif
