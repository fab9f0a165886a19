// Deciding whose fault a difference is, by executing both sides in other ways.
#ifndef MLIRSH_EXEC_ROUTES_H
#define MLIRSH_EXEC_ROUTES_H

#include "lib/exec/execute.h"

typedef struct {
  const Plan *plan;
  const FunctionInfo *function;
} Version;

typedef enum {
  FAULT_UNKNOWN, ///< No other route bears the difference out.
  FAULT_IN_STEP,
  FAULT_IN_LOWERING,
} FaultKind;

typedef struct {
  FaultKind kind;
  const char *pass;        ///< The lowering pass at fault,
  const char *alternative; ///< what gives the right answer in its place,
  bool is_before;          ///< and whether it was the first version that it got wrong.
  char *undefined;         ///< What the guards say of the second version, or null. Free it.
} Fault;

/// `finding` is how the second version differs on `samples`, which are the first one's.
Fault routes_find_fault(Engine *engine, const Version versions[2], const Samples *samples,
                        const Finding *finding);

/// Whether a step does a part of the lowering in `reference`, so that a fault in it is on both
/// sides.
bool routes_share_step(const Executable *reference, const Step *step);

#endif
