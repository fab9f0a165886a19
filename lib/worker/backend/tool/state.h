// What a job keeps between calls of the --opt tool. The attached back end makes some calls too.
#ifndef MLIRSH_WORKER_BACKEND_TOOL_STATE_H
#define MLIRSH_WORKER_BACKEND_TOOL_STATE_H

#include "lib/worker/ir/module.h"

/// IR for the tool to read. `name`, if given, is what locations and messages call it. `seconds`, if
/// given, gains the time that passes took.
typedef struct {
  Span input;
  GBytes *bytes; ///< Those of `input`, if they may be kept.
  const char *name;
  const char *const *flags;
  FailureKind kind;
  double *seconds;
  bool *is_only_tried; ///< If given, a failure of the tool only sets this.
} ToolChange;

typedef struct {
  /// Makes the input the module. It runs no pass.
  bool (*read)(Module *module, ToolChange change, GError **error);
  int release;     ///< The major version of the tool's MLIR, or 0 if that is not known.
  char **flags;    ///< The source's own, for each call; or null.
  GBytes *held;    ///< The IR, as bytecode or text that the tool reads back exactly.
  GBytes *generic; ///< The print that the view was parsed from.
} ToolState;

static inline ToolState *tool_state(const Module *module) {
  return module->state;
}

#endif
