// What a rewrite pattern is called.
#ifndef MLIRSH_WORKER_IR_PATTERN_NAME_H
#define MLIRSH_WORKER_IR_PATTERN_NAME_H

#include "lib/support/text.h"

/// The name that the rewrite hooks gave, without the namespaces that say nothing. It is kept for
/// the process's life.
const char *pattern_name(Span hook_name);

#endif
