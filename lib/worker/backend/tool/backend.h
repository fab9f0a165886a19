// The entries of the Backend for an --opt tool that serve the attached one too.
#ifndef MLIRSH_WORKER_BACKEND_TOOL_BACKEND_H
#define MLIRSH_WORKER_BACKEND_TOOL_BACKEND_H

#include "lib/worker/ir/module.h"

bool tool_load(Module *module, const Source *source, GError **error);
bool tool_build(Module *module, const Slice *slice, FILE *out, GError **error);
bool tool_list_passes(Module *module, FILE *out, GError **error);

#endif
