#include "lib/worker/values/statistics.h"

#include <math.h>

void tally_add(Tally *tally, int64_t index, double right, double got, bool is_wrong) {
  Statistics *sums = &tally->sums;
  sums->count++;
  sums->wrong += is_wrong;
  if (isfinite(right))
    sums->scale = MAX(sums->scale, fabs(right));
  if (!isfinite(right) || !isfinite(got)) {
    sums->nans += isnan(got) != 0;
    sums->right_nans += isnan(right) != 0;
    sums->infinities += isinf(got) != 0;
    sums->right_infinities += isinf(right) != 0;
    tally->strange += right != got && !(isnan(right) && isnan(got));
    return;
  }
  double gap = MIN(fabs(right - got), DBL_MAX);
  if (gap > sums->absolute) {
    sums->absolute = gap;
    tally->absolute_at = index;
  }
  if (right != 0 && gap > sums->relative * fabs(right)) {
    sums->relative = MIN(gap / fabs(right), DBL_MAX);
    tally->relative_at = index;
  }
}

Statistics *tally_finish(const Tally *tally, const Value *value) {
  Statistics *sums = g_memdup2(&tally->sums, sizeof *sums);
  sums->absolute_at = sums->absolute > 0 ? value_cell_name(value, tally->absolute_at) : NULL;
  sums->relative_at = sums->relative > 0 ? value_cell_name(value, tally->relative_at) : NULL;
  return sums;
}
