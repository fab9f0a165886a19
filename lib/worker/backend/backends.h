// The back ends that a host can have; see lib/protocol/backend.h.
#ifndef MLIRSH_WORKER_BACKEND_BACKENDS_H
#define MLIRSH_WORKER_BACKEND_BACKENDS_H

#include "lib/worker/ir/module.h"

extern const Backend linked_backend, tool_backend, attached_backend, replay_backend;
const Backend *live_backend(void);

#endif
