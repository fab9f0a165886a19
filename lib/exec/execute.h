// Executing the IR at a step, on a lowered copy.
#ifndef MLIRSH_EXEC_EXECUTE_H
#define MLIRSH_EXEC_EXECUTE_H

#include "lib/engine/engine.h"

typedef struct {
  Plan *lowered;
  Signature *signature;
  char *symbol; ///< The function's name in the lowered copy.
  Call call;    ///< It borrows those two. The caller may fill in the rest.
} Executable;

void executable_clear(Executable *executable);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Executable, executable_clear)

/// Lowers the result of `plan`. `function` may be null. With `cautious`, no optimisation is used.
bool executable_prepare(Engine *engine, const Plan *plan, const char *function, bool cautious,
                        Executable *executable, GError **error);

/// The signature of a function of the plan's result. `function` may be null.
Signature *executable_signature(Engine *engine, const Plan *plan, const char *function,
                                GError **error);

#endif
