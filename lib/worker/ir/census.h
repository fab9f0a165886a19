// Counting the IR after a step, and telling whether the step changed it.
#ifndef MLIRSH_WORKER_IR_CENSUS_H
#define MLIRSH_WORKER_IR_CENSUS_H

#include "lib/worker/ir/access.h"

/// Counts the module, and updates its measures.
Census census_take(Module *module);
void census_clear(Census *census);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Census, census_clear)

typedef struct {
  const char *name; ///< The same name has the same address, for as long as the job lasts.
  int depth;
  bool is_isolated, has_body;
  MlirType first_operand; ///< May be null.
} OpFacts;

/// For IrAccess.survey. A type may be given again.
void census_add_op(OpCounter *counter, OpFacts op);
void census_add_type(OpCounter *counter, MlirType type);
/// That of `module->op`.
void census_survey_here(Module *module, OpCounter *counter);

#endif
