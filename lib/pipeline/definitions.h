// The passes that the user has defined. A set of them is shared and never changed, so that each
// plan can keep the set that it was made with.
#ifndef MLIRSH_PIPELINE_DEFINITIONS_H
#define MLIRSH_PIPELINE_DEFINITIONS_H

#include "lib/pipeline/catalog.h"

/// A new definition. `path` is the file of a script, or null.
PassEntry *definition_new(const char *name, PassOrigin origin, const char *body, const char *path);
void definition_unref(PassEntry *definition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PassEntry, definition_unref)

/// Whether the file of a script, which may be null, is one for mlir-pdll to compile.
static inline bool script_is_pdll(const char *path) {
  return path && g_str_has_suffix(path, ".pdll");
}

Definitions *definitions_new(void);
const PassEntry *definitions_find(const Definitions *definitions, const char *name);
/// A new set, with `definition` in the place of any other of its name.
Definitions *definitions_with(const Definitions *definitions, const PassEntry *definition);

#endif
