// A longest common subsequence of two lists of keys, by diff(1).
#ifndef MLIRSH_DIFF_ALIGN_H
#define MLIRSH_DIFF_ALIGN_H

#include "lib/support/base.h"

/// A list of items, each known by a key and standing for a line.
typedef struct {
  uint64_t key;
  int line;
} AlignItem;

/// For each pair of items that it matches, sets `partners[a's line]` to b's line.
bool align(const GArray *a, const GArray *b, int *partners, GError **error);

#endif
