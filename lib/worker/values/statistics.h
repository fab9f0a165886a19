// Summing up how the numbers of a value differ from the right ones.
#ifndef MLIRSH_WORKER_VALUES_STATISTICS_H
#define MLIRSH_WORKER_VALUES_STATISTICS_H

#include "lib/worker/values/cells.h"

typedef struct {
  Statistics sums;
  int64_t absolute_at, relative_at;
  int64_t strange; ///< The pairs that differ in being NaN or infinite.
} Tally;

static inline double number_of_cell(const Element *element, uint64_t cell) {
  return element->is_float      ? element_to_double(element, cell)
         : element->is_unsigned ? (double)cell
                                : (double)element_to_int(element, cell);
}

void tally_add(Tally *tally, int64_t index, double right, double got, bool is_wrong);
/// It lives as long as the job.
Statistics *tally_finish(const Tally *tally, const Value *value);

#endif
