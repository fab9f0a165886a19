// Bringing IR from a back end that cannot compile it to the one that can.
#ifndef MLIRSH_EXEC_HANDOVER_H
#define MLIRSH_EXEC_HANDOVER_H

#include "lib/engine/engine.h"

/// A plan whose result is the IR at a step, and whose back end can compile it. Dialects that such a
/// back end lacks are first lowered by the plan's own. If either cannot be done, it fails as
/// unsupported. The `absorbed` steps of a source that is handed over are that lowering.
Plan *plan_hand_over(Engine *engine, const Plan *plan, int step, GError **error);

#endif
