// Integer expressions over the values of the IR. Each knows its range, and becomes ops only when
// it is needed, so a condition that static shapes and loop bounds settle costs nothing.
#ifndef MLIRSH_WORKER_GUARDS_OPS_TERM_H
#define MLIRSH_WORKER_GUARDS_OPS_TERM_H

#include <mlir-c/AffineExpr.h>

#include "lib/worker/ir/build.h"
#include "lib/worker/ir/walk.h"

/// A term lives as long as the job, and serves one place in the IR.
typedef struct Term Term;

Term *number(int64_t value);
Term *term_of(MlirValue value);
Term *size_of(MlirValue shaped, int64_t dimension);
/// `inputs` holds the dimensions of the expression's map, and from `dimensions` on its symbols.
Term *term_of_affine(MlirAffineExpr expression, Term *const *inputs, intptr_t dimensions);

Term *plus(Term *a, Term *b);
Term *minus(Term *a, Term *b);
Term *times(Term *a, Term *b);
/// These round down. A divisor below 1 counts as 1.
Term *quotient(Term *a, Term *b);
Term *modulo(Term *a, Term *b);
Term *quotient_up(Term *a, Term *b);

/// Conditions are 0 or 1.
Term *equal(Term *a, Term *b);
Term *less(Term *a, Term *b);
Term *at_most(Term *a, Term *b);
/// The unsigned comparison, which for a size means `0 <= index < size`.
Term *below(Term *index, Term *size);
Term *both(Term *a, Term *b);
Term *either(Term *a, Term *b);
Term *negation(Term *condition);
Term *choice(Term *condition, Term *then, Term *otherwise);

bool term_always_holds(const Term *condition);
/// Adds the ops that compute a term before `at`. A plain number gets `type`.
MlirValue term_build(Term *term, MlirType type, MlirOperation at);

#endif
