// What a rewrite pattern is called.
#ifndef MLIRSH_WORKER_IR_PATTERN_NAME_H
#define MLIRSH_WORKER_IR_PATTERN_NAME_H

#include "lib/support/text.h"
#include "lib/worker/mlir/Patterns.h"

/// The name for the rewrite hooks to give. It is quick, and its address stands for the pattern.
Span pattern_identify(MlirshPattern pattern);

/// The name to search for in the source, given that of the hooks. The first call for a pattern may
/// read a symbol table. It is kept for the process's life.
const char *pattern_name(Span hook_name);

/// Why a pattern did not apply. `reason` is what it said, and may be null or empty.
const char *pattern_refusal(const char *reason, bool has_made_ops);

#endif
