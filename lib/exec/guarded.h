// Lowering a copy with checks for undefined behaviour.
#ifndef MLIRSH_EXEC_GUARDED_H
#define MLIRSH_EXEC_GUARDED_H

#include "lib/engine/engine.h"

typedef enum {
  GUARD_STATED,  ///< What the definitions of the ops require. To break that is a fault.
  GUARD_ASSUMED, ///< That, and what passes assume besides. To break that only rules an input out.
} Strictness;

/// Where the guards fall short. Each is a clause for people, or null.
typedef struct {
  char *missing;     ///< Why guards that the IR needs could not be added.
  char *unknown_ops; ///< The ops whose preconditions are not known, as "foo.bar, foo.baz".
} GuardGaps;

void guard_gaps_clear(GuardGaps *gaps);

/// The plan with the steps that guard its result and lower it to the LLVM dialect.
Plan *guarded_lowering(Engine *engine, const Plan *plan, Strictness strictness, bool is_model,
                       GuardGaps *gaps, GError **error);

#endif
