// Confining a worker, since pass options and transform ops can name files and programs.
#ifndef MLIRSH_SUPPORT_SANDBOX_H
#define MLIRSH_SUPPORT_SANDBOX_H

#include "lib/support/base.h"

/// From here on this process and its forks cannot open, make or remove files, start programs or
/// make network sockets.
bool sandbox_enter(GError **error);

#endif
