// The formats outside MLIR that `emit` and `save` turn IR into.
#ifndef MLIRSH_EMIT_FORMATS_H
#define MLIRSH_EMIT_FORMATS_H

#include "lib/engine/engine.h"
#include "lib/protocol/kinds.h"

typedef struct {
  const char *name; ///< For `emit`, or null.
  const char *const *extensions;
  const char *target; ///< What the IR must be lowered to, or null.
  Form form;
  bool optimises; ///< It passes through LLVM, so it takes a level.
  bool is_drawn;  ///< Graphviz makes a picture of it.
} Format;

/// The formats that `emit` names, each with the fields of its Format.
#define NAMED_FORMATS(X)                                                                           \
  X("llvm", .extensions = STRINGS(".ll"), .target = "llvm", .form = FORM_LLVM_IR,                  \
    .optimises = true)                                                                             \
  X("asm", .extensions = STRINGS(".s"), .target = "llvm", .form = FORM_ASSEMBLY,                   \
    .optimises = true)                                                                             \
  X("c", .extensions = STRINGS(".c", ".cpp"), .target = "emitc", .form = FORM_C)                   \
  X("ptx", .extensions = STRINGS(".ptx"), .target = "nvvm", .form = FORM_PTX, .optimises = true)   \
  X("spirv", .target = "spirv", .form = FORM_SPIRV_TEXT)                                           \
  X("dot", .extensions = STRINGS(".dot"), .form = FORM_GRAPH)

#define FORMAT_AS_WORD(word, ...) word,
#define FORMAT_AS_CHOICE(word, ...) "|" word
/// Their names as a list, and as "llvm|asm|...".
#define FORMAT_WORDS ((const char *const[]){NAMED_FORMATS(FORMAT_AS_WORD) NULL})
#define FORMAT_CHOICES (&NAMED_FORMATS(FORMAT_AS_CHOICE)[1])

/// Null if there is none.
const Format *format_named(const char *name);
const Format *format_of_file(const char *path);

/// The IR at a step in a format, from a lowered copy if need be. With `function`, it holds only
/// that one and what it needs. `level` is LLVM's.
GBytes *format_write(const Format *format, Engine *engine, const Plan *plan, int step,
                     const char *function, OptionalInt level, GError **error);

#endif
