// Printing what a failed step leaves.
#ifndef MLIRSH_WORKER_QUERIES_PRINT_H
#define MLIRSH_WORKER_QUERIES_PRINT_H

#include "lib/worker/ir/module.h"

/// Backend.print_failed, for a back end that still has the IR after a failure.
bool print_what_is_left(Module *module, const PrintFailedRequest *request, FILE *out,
                        GError **error);

#endif
