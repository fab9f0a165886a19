// How far a pass may move the result of a float operation, given how far its operands may move.
// The bound holds for any order of a sum, so that only the reference has to be measured.
#ifndef MLIRSH_WORKER_GUARDS_BOUNDS_H
#define MLIRSH_WORKER_GUARDS_BOUNDS_H

#include <float.h>

#include "lib/worker/guards/marks.h"

/// Two right results differ by no more than this times their bound.
enum { BOUND_FACTOR = 4 };

/// `set tolerance` is for f32. This scales it for f64.
static inline double tolerance_of_precision(double tolerance, int precision) {
  return precision > FLT_MANT_DIG ? tolerance * 1e-5 : tolerance;
}

typedef enum {
  RULE_SUM,
  RULE_PRODUCT,
  RULE_QUOTIENT,
  RULE_FUSED,       ///< a * b + c
  RULE_TOTAL,       ///< a, and all the lanes of b. The result is in the first lane.
  RULE_NARROWING,   ///< a in a narrower type.
  RULE_CHOICE,      ///< b or c. The mark of a is that of the condition.
  RULE_MOVEMENT,    ///< b and c are the results for an operand at each end of its range.
  RULE_APPROXIMATE, ///< The mark of a is the result's, if the function were computed exactly.
} Rule;

enum { MOST_OPERANDS = 3 };

/// An instruction, with room for the numbers of one execution of it.
typedef struct {
  Rule rule;
  unsigned lanes;
  double unit;               ///< The greatest relative error of one rounding.
  double least, largest;     ///< The least and the largest positive number of its type.
  bool may_change;           ///< A pass may round it in another way, even if its operands stay.
  bool may_regroup;          ///< It has the flag `reassoc`.
  double relative, absolute; ///< The error that an approximation may have.
  double *numbers[MOST_OPERANDS], *results;
  Mark *marks[MOST_OPERANDS], *result_marks;
} Operation;

void bounds_compute(const Operation *operation);

#endif
