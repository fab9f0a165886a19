// Debug topics: the shell's own, and LLVM_DEBUG types.
#ifndef MLIRSH_PROTOCOL_TOPICS_H
#define MLIRSH_PROTOCOL_TOPICS_H

#include "lib/support/text.h"

enum {
  TOPIC_PASS_MANAGER,
  TOPIC_GREEDY,
  TOPIC_CONVERSION,
  TOPIC_PATTERNS,
  TOPIC_FAILURES,
  TOPIC_COUNT
};

typedef struct {
  const char *name;
  const char *help;
} Topic;

/// The topics that work on every MLIR build. Ends with one that has no name.
extern const Topic own_topics[];

bool topic_is_own(const char *topic);

/// Whether any code here could print under an LLVM_DEBUG type.
bool topic_can_print(const char *topic);
/// Backend.can_print_topic, for passes that are in this program or its plugins.
bool topic_is_compiled_in(const char *topic);

/// Sets which of the shell's own topics are on.
void topics_choose(const char *const *names, bool on[TOPIC_COUNT]);

/// A pattern's name without the namespaces that say nothing.
char *topic_pattern_name(Span debug_name);

#endif
