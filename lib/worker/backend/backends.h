// The back ends; see lib/protocol/backend.h.
#ifndef MLIRSH_WORKER_BACKEND_BACKENDS_H
#define MLIRSH_WORKER_BACKEND_BACKENDS_H

#include "lib/worker/ir/module.h"

extern const Backend linked_backend, tool_backend, log_backend;

#endif
