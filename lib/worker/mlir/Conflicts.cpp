#include "lib/worker/mlir/Conflicts.h"

#include <mlir/CAPI/IR.h>
#include <mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h>

#include "lib/worker/mlir/Replace.h"

using namespace mlir;
using namespace mlir::bufferization;

REPLACE(LogicalResult, analyze, MLIRSH_ANALYZE_SYMBOL, Operation *, OneShotAnalysisState &,
        BufferizationStatistics *);

static void (*hook)(MlirOperation, MlirshAnalysis, void *);
static void *hookData;

void mlirshSetAnalysisHook(void (*newHook)(MlirOperation, MlirshAnalysis, void *), void *userData) {
  hook = newHook;
  hookData = userData;
}

LogicalResult analyze(Operation *op, OneShotAnalysisState &state,
                      BufferizationStatistics *statistics) {
  if (!hook || state.getOptions().printConflicts)
    return analyzeReal(op, state, statistics);
  auto &options = const_cast<OneShotBufferizationOptions &>(state.getOptions());
  options.printConflicts = true;
  LogicalResult result = analyzeReal(op, state, statistics);
  options.printConflicts = false;
  hook(wrap(op), {&state}, hookData);
  return result;
}

static const OneShotAnalysisState *unwrap(MlirshAnalysis analysis) {
  return static_cast<const OneShotAnalysisState *>(analysis.ptr);
}

bool mlirshAnalysisIsOutOfPlace(MlirshAnalysis analysis, MlirOperation op, intptr_t operand) {
  OpOperand &use = unwrap(op)->getOpOperand(operand);
  return isa<TensorType>(use.get().getType()) && !unwrap(analysis)->isInPlace(use) &&
         unwrap(analysis)->getOptions().dynCastBufferizableOp(unwrap(op));
}

bool mlirshAnalysisMayAlias(MlirshAnalysis analysis, MlirValue a, MlirValue b) {
  return isa<TensorType>(unwrap(a).getType()) && isa<TensorType>(unwrap(b).getType()) &&
         unwrap(analysis)->areAliasingBufferizedValues(unwrap(a), unwrap(b));
}
