// What a back end does where it leaves a slot out.
#ifndef MLIRSH_WORKER_BACKEND_DEFAULTS_H
#define MLIRSH_WORKER_BACKEND_DEFAULTS_H

#include "lib/worker/ir/module.h"

/// The same with its optional slots filled: `fork` forks this process alone, `begin` does nothing,
/// and the others fail as unsupported.
Backend backend_with_defaults(Backend backend);

#endif
