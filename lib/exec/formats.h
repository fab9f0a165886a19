// The formats outside MLIR that `emit` and `save` turn IR into.
#ifndef MLIRSH_EXEC_FORMATS_H
#define MLIRSH_EXEC_FORMATS_H

#include "lib/engine/engine.h"
#include "lib/protocol/form.h"

typedef struct {
  const char *name; ///< For `emit`, or null.
  const char *const *extensions;
  const char *target; ///< What the IR must be lowered to, or null.
  Form form;
  bool optimises; ///< It passes through LLVM, so it takes a level.
  bool is_drawn;  ///< Graphviz makes a picture of it.
} Format;

/// Null if there is none.
const Format *format_named(const char *name);
const Format *format_of_file(const char *path);

/// The IR at a step in a format, from a lowered copy if need be. With `function`, it holds only
/// that one and what it needs. `level` is LLVM's.
GBytes *format_write(const Format *format, Engine *engine, const Plan *plan, int step,
                     const char *function, OptionalInt level, GError **error);

#endif
