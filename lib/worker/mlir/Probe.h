// Making MLIR's own code call each replaced function. A call from here would prove nothing: it
// reaches the replacement even when MLIR's calls do not.
#ifndef MLIRSH_WORKER_MLIR_PROBE_H
#define MLIRSH_WORKER_MLIR_PROBE_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

// Each needs a context that it has not been given before, and only the builtin dialect.
void mlirshProbePattern(MlirContext context);
void mlirshProbeFold(MlirContext context);
void mlirshProbeFoldWithOperands(MlirContext context);
/// These fire the hooks of RewriteDrivers.h.
void mlirshProbeGreedy(MlirContext context);
void mlirshProbeConversion(MlirContext context);

void mlirshProbeMakeOp(MlirContext context);
void mlirshProbeMakeType(MlirContext context);
void mlirshProbeMakeAttribute(MlirContext context);
void mlirshProbeFindDialect(MlirContext context);

#ifdef __cplusplus
}
#endif

#endif
