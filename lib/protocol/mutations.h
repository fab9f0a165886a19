// The ways in which `reduce` makes IR smaller.
#ifndef MLIRSH_PROTOCOL_MUTATIONS_H
#define MLIRSH_PROTOCOL_MUTATIONS_H

typedef enum {
  MUTATE_TOP_OPS,     ///< Erase functions and other ops directly in a module.
  MUTATE_CALLS,       ///< Put the body of a function in the place of its only call.
  MUTATE_RESULTS,     ///< Make a function return nothing.
  MUTATE_OPS,         ///< Erase ops; their users get new arguments of the function.
  MUTATE_BLOCKS,      ///< Erase blocks; branches to them go to the next.
  MUTATE_OPS_FORWARD, ///< Erase ops; their users get an operand of the same type.
  MUTATE_CONSTANTS,   ///< Erase ops; their users get a constant.
  MUTATE_UNWRAP,      ///< Put the body of an op in its place.
  MUTATE_ARGUMENTS,   ///< Drop the arguments that a function does not use.
  MUTATE_ATTRIBUTES,  ///< Drop attributes that do not belong to the op itself.
  MUTATION_COUNT,
} Mutation;

#endif
