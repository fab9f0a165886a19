// Readying MLIR when the shell starts.
#ifndef MLIRSH_WORKER_SETUP_H
#define MLIRSH_WORKER_SETUP_H

#include "lib/pipeline/host.h"

/// Chooses the back ends, makes `host` the configuration, and registers MLIR's passes. `registry`
/// is the `ptr` of the MlirDialectRegistry of a program that embeds the shell, or null.
void worker_set_up(HostConfig *host, void *registry);

/// Plugins link against libMLIR.so, so they need the build of the shell that does too.
bool worker_can_load_plugins(void);

#endif
