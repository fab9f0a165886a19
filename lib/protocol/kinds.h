// The enums that records hold.
#ifndef MLIRSH_PROTOCOL_KINDS_H
#define MLIRSH_PROTOCOL_KINDS_H

/// What steers a lowering, besides the names of the ops.
typedef enum {
  NO_FEATURE,
  FEATURE_TENSOR,      ///< Types that are tensors,
  FEATURE_SPARSE,      ///< sparse tensors,
  FEATURE_QUANT,       ///< quantized,
  FEATURE_LAYOUT,      ///< or memrefs that are not strided.
  FEATURE_ELEMENTWISE, ///< Ops of arith or math on tensors.
  FEATURE_LOOP_ALLOCA, ///< A memref.alloca in a loop.
  FEATURE_COUNT,
} Feature;

typedef struct {
  int count[FEATURE_COUNT];
} Features;

/// The memory space of a memref that stands for an argument which is passed as a bare pointer.
/// A digit after it gives the bytes that each i1 takes.
#define REFERENCE_SPACE "reference"

typedef enum {
  DIFFERENT_SIZE,
  DIFFERENT_NUMBER,
  DIFFERENT_PRINT,
  NOW_UNDEFINED, ///< A guard has stopped the run.
  NOW_STOPS,     ///< It crashes or hangs, and its job goes on.
  NOW_KILLS_JOB,
} DifferenceKind;

typedef enum { PROOF_UNKNOWN, PROOF_HOLDS, PROOF_REFUTED } ProofOutcome;

/// The index arguments that a proof is about. Each range lies in the one before.
typedef enum { INDICES_ANY, INDICES_SMALL, INDICES_NOT_NEGATIVE } IndexRange;

typedef enum {
  FORM_LLVM_IR,
  FORM_BITCODE,
  FORM_ASSEMBLY,
  FORM_OBJECT,
  FORM_C,
  FORM_PTX,
  FORM_SPIRV_TEXT,
  FORM_SPIRV,
  FORM_GRAPH,
} Form;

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

typedef enum {
  REWRITE_PATTERN,
  REWRITE_FOLD,
  REWRITE_DRIVER,    ///< The greedy driver's own erasing, hoisting or simplifying.
  REWRITE_TRANSFORM, ///< One op of a transform script.
  REWRITE_PASS,      ///< What a pass does by other means.
} RewriteKind;

static inline const char *rewrite_kind_name(RewriteKind kind) {
  return (const char *[]){"pattern", "fold", "driver", "transform", "pass"}[kind];
}

/// The TriedPattern.reason of a pattern that gives none.
#define NO_REASON "it does not match"

#endif
