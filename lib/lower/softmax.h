// MLIR can take linalg.softmax apart only on tensors, and has no pass that moves it onto them.
#ifndef MLIRSH_LOWER_SOFTMAX_H
#define MLIRSH_LOWER_SOFTMAX_H

#include "lib/engine/engine.h"

/// The plan, with a defined step that does so if its result has a softmax of memrefs.
Plan *softmax_use_tensors(Engine *engine, const Plan *plan, GError **error);

#endif
