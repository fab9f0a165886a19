// Static libraries, such as Flang's runtime. The C compiler links what a program needs of them.
#ifndef MLIRSH_WORKER_JIT_ARCHIVES_H
#define MLIRSH_WORKER_JIT_ARCHIVES_H

#include "lib/support/text.h"

static inline bool is_archive(const char *path) {
  return g_str_has_suffix(path, ".a");
}

/// Brings into this process those of `symbols` that are in an archive of --shared-libs, or in
/// Flang's runtime.
bool archives_load(const GPtrArray *symbols, GError **error);

/// Writes out what the program has printed and a runtime still holds.
void archives_flush(void);

#endif
