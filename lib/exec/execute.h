// Executing the IR at a step, on a lowered copy.
#ifndef MLIRSH_EXEC_EXECUTE_H
#define MLIRSH_EXEC_EXECUTE_H

#include "lib/engine/engine.h"

typedef struct {
  Plan *lowered;
  json_t *call; ///< See jit.h. The caller may add to it.
} Executable;

void executable_clear(Executable *executable);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Executable, executable_clear)

/// Lowers the result of `plan`. `function` may be null. With `cautious`, no optimisation is used.
bool executable_prepare(Engine *engine, const Plan *plan, const char *function, bool cautious,
                        Executable *executable, GError **error);

/// A question for one of the queries of jit.h.
Question executable_question(const Executable *executable, Query query);

/// The start of a call (see jit.h) to a function of the plan's result.
json_t *executable_signature(Engine *engine, const Plan *plan, const char *function,
                             GError **error);

#endif
