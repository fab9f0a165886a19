// The numbers of an argument or result, apart from any call.
#ifndef MLIRSH_WORKER_VALUES_CELLS_H
#define MLIRSH_WORKER_VALUES_CELLS_H

#include "lib/worker/values/values.h"

/// Zeros, with the sizes that a value has now.
Cells cells_like(const Value *value);
/// The sizes and numbers that it has now.
Cells cells_of(const Value *value);
void cells_clear(Cells *cells);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cells, cells_clear)
/// Moves the numbers into shared memory, where other processes can read them.
bool cells_share(Cells *cells, GError **error);

static inline int64_t cells_count(const Cells *cells) {
  return cells->width ? (int64_t)cells->numbers.length / cells->width : 0;
}
static inline uint64_t cells_get(const Cells *cells, int64_t index) {
  return array_get(cells->numbers.data, cells->width, index);
}
static inline void cells_set(Cells *cells, int64_t index, uint64_t cell) {
  array_set((char *)cells->numbers.data, cells->width, index, cell);
}

double cells_uncertainty(const Cells *cells, int64_t index);
/// It only ever grows.
void cells_raise_uncertainty(Cells *cells, int64_t index, double uncertainty);

#endif
