// An MLIR that keeps each `distinct` attribute in the memory of the thread that made it frees the
// attribute when that thread ends. A job's IR outlives its threads, so here it goes on the heap.
#ifdef MLIRSH_DISTINCT_SYMBOL
#include <mlir/IR/Attributes.h>

#include "lib/worker/mlir/Replace.h"

using namespace mlir;

/// As detail::DistinctAttrStorage, whose header is not installed.
struct DistinctStorage : AttributeStorage {
  explicit DistinctStorage(Attribute referenced) : referenced(referenced) {}
  Attribute referenced;
};

REPLACE(DistinctStorage *, allocateDistinct, MLIRSH_DISTINCT_SYMBOL, MLIRContext *, Attribute);

DistinctStorage *allocateDistinct(MLIRContext *, Attribute referenced) {
  return new DistinctStorage(referenced);
}
#endif
