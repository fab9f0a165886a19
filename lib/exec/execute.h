// Finding the functions of the IR at a step, and lowering a copy to execute them.
#ifndef MLIRSH_EXEC_EXECUTE_H
#define MLIRSH_EXEC_EXECUTE_H

#include "lib/exec/guarded.h"

/// The functions of a plan's result. A lowered one has the types and hints that it had before.
Functions *functions_of(Engine *engine, const Plan *plan, GError **error);
const FunctionInfo *functions_find(const Functions *functions, const char *name);
/// With no name: @main, or else @entry, or else the only public function, or else the only one.
const FunctionInfo *functions_choose(const Functions *functions, const char *name, GError **error);

/// Fails, and says how much it would need, if a job lacks the memory for its arguments.
bool function_check_memory(const FunctionInfo *function, const Settings *settings, GError **error);

/// The plan with a step that keeps only these functions and what they need. One that nothing calls
/// must not keep the others from being lowered or linked.
Plan *plan_isolate(Engine *engine, const Plan *plan, const char *const *names, GError **error);

typedef enum {
  LOWER_FREELY,
  LOWER_CAUTIOUSLY,    ///< With no optimisation.
  LOWER_CHECKED,       ///< That, and with GUARD_STATED.
  LOWER_GUARDED,       ///< That, and with GUARD_ASSUMED.
  LOWER_AS_MODEL = 4,  ///< With one of the last two: in kernels, and for no other guards.
  LOWER_BACKWARDS = 8, ///< With any: parallel loops go from their last iteration to their first.
} Lowering;

typedef struct {
  Plan *lowered;
  int first; ///< The steps after this one are the lowering.
  Renamed *renamed;
  GuardGaps gaps;
  bool is_model;
} Executable;

void executable_clear(Executable *executable);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Executable, executable_clear)

/// Lowers the functions of a plan's result that have these names, with what they need. `how`
/// is a Lowering.
bool executable_prepare(Engine *engine, const Plan *plan, const char *const *names, unsigned how,
                        Executable *executable, GError **error);

/// The same for a plan whose result has the same kinds of op as that which `model` was made from.
/// It only adds the model's steps, so they may yet fail or fall short. False if it has no use for
/// them.
bool executable_imitate(const Executable *model, const Plan *plan, Executable *executable);
/// It borrows from its arguments.
Callee executable_callee(const Executable *executable, const FunctionInfo *function,
                         const Samples *samples);

/// Only the sample that shows the difference, if the finding names one. It borrows from `samples`.
Samples samples_that_show(const Samples *samples, const Finding *finding);

#define EXECUTION(name, executable, ...)                                                           \
  QUESTION(name, (executable)->lowered, plan_length((executable)->lowered), __VA_ARGS__)

#endif
