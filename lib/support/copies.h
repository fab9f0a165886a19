// Copies of the files that workers load anew each time, such as plugins. With them a file stays as
// it was when the shell took it in, whatever happens on disk.
#ifndef MLIRSH_SUPPORT_COPIES_H
#define MLIRSH_SUPPORT_COPIES_H

#include "lib/support/base.h"

/// Copies a file as it is now, in the place of any earlier copy. One that cannot be read has none.
void copies_take(const char *path);
/// The path to open for the contents that were copied. That is the file's own while it is
/// unchanged, since a library finds others from where it lies.
const char *copies_path(const char *path);
/// The files that differ from their copies, borrowed.
GPtrArray *copies_changed(void);

#endif
