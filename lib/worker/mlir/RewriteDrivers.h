// Reports of what MLIR's rewrite drivers and its transform interpreter do between patterns.
#ifndef MLIRSH_WORKER_MLIR_REWRITEDRIVERS_H
#define MLIRSH_WORKER_MLIR_REWRITEDRIVERS_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { MlirshLegal, MlirshIllegal, MlirshLegalityUnknown } MlirshLegality;

/// Threading must be off. A hook may leave by longjmp.
typedef struct {
  void (*driverBegin)(bool conversion, void *userData);
  void (*driverEnd)(void *userData);
  /// Someone has asked whether an op is dead. The greedy driver asks that first of each op that it
  /// visits, and erases it if so.
  void (*checkedDead)(MlirOperation op, bool isDead, void *userData);
  void (*simplifyBegin)(void *userData);
  void (*simplifyEnd)(bool changed, void *userData);
  void (*transformBegin)(MlirOperation transform, void *userData);
  void (*transformEnd)(MlirOperation transform, bool succeeded, void *userData);
  /// Gets each op that a dialect conversion is about to look at. May be null.
  void (*legality)(MlirOperation op, MlirshLegality legality, void *userData);
} MlirshDriverHooks;

/// Null turns them off.
void mlirshSetDriverHooks(const MlirshDriverHooks *hooks, void *userData);

/// Makes every op legal in the dialect conversion that is under way, so that it commits what it has
/// done and ends. Its target is spoilt for good.
void mlirshEndConversion(void);

typedef enum {
  MlirshTransformBegins,
  MlirshTransformFailed,
  MlirshTransformSucceeded,
  /// These two are successes of an op that only reads handles, was given payload ops and has only
  /// handles of ops for results. They say whether those hold any.
  MlirshTransformFoundOps,
  MlirshTransformFoundNothing
} MlirshTransformEvent;

/// Calls `hook`, on any thread, before and after each transform op.
void mlirshSetTransformHook(void (*hook)(MlirOperation transform, MlirshTransformEvent event));

/// Only for that hook: calls `visit` with each valid handle of ops, and the ops that it holds.
void mlirshForEachTransformHandle(void (*visit)(MlirValue handle, const MlirOperation *ops,
                                                size_t count, void *userData),
                                  void *userData);

#ifdef __cplusplus
}
#endif

#endif
