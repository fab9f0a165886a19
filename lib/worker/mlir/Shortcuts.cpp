// Quicker ways to answers that MLIR works out slowly. Each gives what MLIR's own function gives.
#include <mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h>

#include "lib/worker/mlir/Replace.h"

using namespace mlir;
using bufferization::AnalysisState;

REPLACE(bool, areExclusive, MLIRSH_EXCLUSIVE_SYMBOL, AnalysisState *, Operation *, Operation *);

/// Bufferization asks this of every pair of a read and a write, and keeps each answer in a table
/// that outgrows the processor's caches. Two ops of one block are never in exclusive regions.
bool areExclusive(AnalysisState *state, Operation *a, Operation *b) {
  return a->getBlock() != b->getBlock() && areExclusiveReal(state, a, b);
}
