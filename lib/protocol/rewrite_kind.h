// What can be one rewrite of a step.
#ifndef MLIRSH_PROTOCOL_REWRITE_KIND_H
#define MLIRSH_PROTOCOL_REWRITE_KIND_H

typedef enum {
  REWRITE_PATTERN,
  REWRITE_FOLD,
  REWRITE_DRIVER,    ///< The greedy driver's own erasing, hoisting or simplifying.
  REWRITE_TRANSFORM, ///< One op of a transform script.
  REWRITE_PASS,      ///< What a pass does by other means.
} RewriteKind;

static inline const char *rewrite_kind_name(RewriteKind kind) {
  return (const char *[]){"pattern", "fold", "driver", "transform", "pass"}[kind];
}

#endif
