// Deciding whose fault a difference is, by executing both sides in other ways.
#ifndef MLIRSH_CHECK_ROUTES_H
#define MLIRSH_CHECK_ROUTES_H

#include "lib/check/subject.h"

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
  Difference *effect;      ///< What undefined behaviour leads to without guards, or null. Free it.
} Fault;

/// For a subject whose execution in the round has differed.
Fault routes_find_fault(const Round *round, const Subject *subject);

/// Whether a step does a part of the lowering in `reference`, so that a fault in it is on both
/// sides.
bool routes_share_step(Engine *engine, const Executable *reference, const Step *step);

#endif
