// The view of a tool's module: a parse of its generic print that knows no dialect. It serves for
// counting and asking. The IR itself is the tool's bytecode.
#ifndef MLIRSH_WORKER_BACKEND_TOOL_VIEW_H
#define MLIRSH_WORKER_BACKEND_TOOL_VIEW_H

#include "lib/worker/ir/module.h"

#define TOOL_GENERIC_FLAGS "--mlir-print-op-generic", "--mlir-print-debuginfo"

/// Parses a generic print, or only its outline if this MLIR cannot read all of it. Null on failure.
MlirOperation tool_view_parse(const Module *module, Span generic, bool *is_outline, GError **error);

/// Calls the tool, and makes its result the module. `name`, if given, is what locations and
/// messages call the input. `seconds`, if given, gains the time that passes took.
typedef struct {
  Span input;
  const char *name;
  const char *const *flags;
  FailureKind kind;
  double *seconds;
  bool *is_only_tried; ///< If given, a failure of the tool only sets this.
} ToolChange;
bool tool_view_change(Module *module, ToolChange change, GError **error);

/// Makes the view, after it was changed directly, the module.
bool tool_view_adopt(Module *module, GError **error);

#endif
