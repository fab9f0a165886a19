// The handlers of the queries in lib/protocol/messages.def.
#ifndef MLIRSH_WORKER_IR_QUERY_H
#define MLIRSH_WORKER_IR_QUERY_H

#include "lib/worker/ir/module.h"

/// Opens a handler. It fills in `reply` and writes bulk text to `out`, or fails. It may change or
/// wreck the module, which is the job's own copy, and need free nothing, since the job then ends.
#define HANDLE_QUERY(name)                                                                         \
  bool query_##name(Module *module G_GNUC_UNUSED, const name##_request *request G_GNUC_UNUSED,     \
                    name##_reply *reply G_GNUC_UNUSED, FILE *out G_GNUC_UNUSED,                    \
                    GError **error G_GNUC_UNUSED)

#define RECORD(...)
#define QUERY(name, ...) HANDLE_QUERY(name);
#include "lib/protocol/messages.def"
#include "lib/protocol/undefine.def"

#endif
