// When two floats count as the same.
#ifndef MLIRSH_WORKER_CHECK_TOLERANCE_H
#define MLIRSH_WORKER_CHECK_TOLERANCE_H

#include "lib/protocol/messages.h"
#include "lib/worker/guards/marks.h"
#include "lib/worker/values/element.h"

/// As Cells hold it: 0 for a fixed number, and finite even for an unknown one.
double uncertainty_of(Mark mark);
/// Whether a number with this uncertainty is the same in any order of its arithmetic.
bool uncertainty_is_exact(double uncertainty);

/// What holds for all the numbers of one output, on one input.
typedef struct {
  bool uses_bounds;
  bool is_chosen; ///< The user has set `relative`.
  double relative;
  double floor;   ///< Smaller numbers may differ as much as one of this size.
  double spread;  ///< What any number that is not fixed may differ by, besides.
  double scale;   ///< The largest finite magnitude among them, but for masks.
  double ulp;     ///< Relative, of their type.
  double largest; ///< Of their type.
  bool ignores_zero_sign;
  bool is_flat; ///< Only `spread`, `relative` and `floor` count, as in NumPy's allclose.
} Tolerance;

/// `element` is null for printed numbers. `scale` is for this input, and `widest_scale` for all.
Tolerance tolerance_for(const Callee *callee, const Sample *sample, const Settings *settings,
                        const Element *element, double scale, double widest_scale);

typedef enum {
  AGREES,
  MAY_AGREE, ///< They are far apart, but rounding could explain it.
  DISAGREES,
} Agreement;

Agreement tolerance_judge(const Tolerance *tolerance, double expected, double got,
                          double uncertainty);

#endif
