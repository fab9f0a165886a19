// Listing the rewrites of a step.
#ifndef MLIRSH_WORKER_QUERIES_LIST_REWRITES_H
#define MLIRSH_WORKER_QUERIES_LIST_REWRITES_H

#include "lib/worker/ir/module.h"

/// Backend.list_rewrites, for a back end that CAN_WATCH_PASSES.
bool list_rewrites_with_hooks(Module *module, const RewritesRequest *request, RewritesEnd *reply,
                              FILE *out, GError **error);

#endif
