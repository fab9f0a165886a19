// What the ops of each dialect require of their operands.
#ifndef MLIRSH_WORKER_GUARDS_OPS_RULES_H
#define MLIRSH_WORKER_GUARDS_OPS_RULES_H

#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/guards/ops/term.h"

typedef struct {
  MlirOperation op;
  MlirOperation at; ///< New ops go before this one.
  Term *condition;  ///< All that has been required of the op and not yet asserted.
} Guard;

/// A pass may hoist an op that has no effects to where its operands do not fit, as long as nothing
/// uses its result there. So only an op that touches elements has stated rules.
typedef enum { RULE_STATED, RULE_ASSUMED } RuleKind;

typedef struct {
  const char *ops; ///< An extended glob.
  void (*apply)(Guard *);
  RuleKind kind;
  const char *message; ///< Null where it is about sizes and indices.
} Precondition;

/// Each list ends with an empty entry.
extern const Precondition affine_preconditions[], linalg_preconditions[], memref_preconditions[],
    scf_preconditions[], shaped_preconditions[], vector_preconditions[];

void require(Guard *guard, Term *condition);
/// Asserts what has been required so far, so that the ops that are added next can rely on it.
void guard_assert(Guard *guard, const char *message);

static inline MlirValue operand(const Guard *guard, intptr_t index) {
  return mlirOperationGetOperand(guard->op, index);
}

static inline MlirValue result(const Guard *guard) {
  return mlirOperationGetResult(guard->op, 0);
}

static inline MlirType index_type(const Guard *guard) {
  return mlirIndexTypeGet(mlirOperationGetContext(guard->op));
}

static inline bool has_rank(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  return mlirTypeIsAShaped(type) && mlirShapedTypeHasRank(type);
}

/// 0 for a value that has no rank.
static inline int64_t rank_of(MlirValue value) {
  return has_rank(value) ? mlirShapedTypeGetRank(mlirValueGetType(value)) : 0;
}

Term *element_count(MlirValue shaped);
/// The operands from `first` on. Like the terms, the array lives as long as the job.
Term **operand_terms(const Guard *guard, intptr_t first);
/// The entries of a list whose dynamic ones are operands, from `*next` on.
Term **mixed_list(const Guard *guard, const char *name, intptr_t *next);
/// The length of an attribute that is an array of i64, or 0 if the op lacks it.
intptr_t list_length(const Guard *guard, const char *name);

/// All operands that have a rank have the same sizes.
void require_same_shapes(Guard *guard);
/// The operands after the memref or tensor that the op accesses are indices inside it.
void require_indices_inside(Guard *guard);

#endif
