// What a rewrite pattern is called.
#ifndef MLIRSH_WORKER_IR_PATTERN_NAME_H
#define MLIRSH_WORKER_IR_PATTERN_NAME_H

#include "lib/support/text.h"
#include "lib/worker/mlir/Patterns.h"

/// How to learn about a pattern, which may be in another process. See Patterns.h.
typedef struct {
  Span (*debug_name)(MlirshPattern pattern); ///< The same name has the same address.
  const char *(*root)(MlirshPattern pattern);
  const void *(*table)(MlirshPattern pattern);
  const void *(*function)(MlirshPattern pattern);
  /// The mangled name of a virtual table's class, if the table itself tells. May be null.
  const char *(*class_of)(const void *table);
  /// The mangled name of what lies at an address, or null.
  char *(*symbol_of)(const void *address);
} PatternReader;

/// The name for the rewrite hooks to give. It is quick, and its address stands for the pattern.
Span pattern_identify_with(const PatternReader *reader, MlirshPattern pattern);
/// The same for a pattern in this process.
Span pattern_identify(MlirshPattern pattern);

/// The name to search for in the source, given that of the hooks. The first call for a pattern may
/// read a symbol table. It is kept for the process's life.
const char *pattern_name(Span hook_name);

/// Why a pattern did not apply. `reason` is what it said, and may be null or empty.
const char *pattern_refusal(const char *reason, bool has_made_ops);

#endif
