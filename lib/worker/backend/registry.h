// The passes and dialects that are linked in or that plugins have added.
#ifndef MLIRSH_WORKER_BACKEND_REGISTRY_H
#define MLIRSH_WORKER_BACKEND_REGISTRY_H

#include <stdio.h>

#include "lib/pipeline/registry.h"

extern const PassRegistry inside_registry;
extern const PassRegistry linked_registry;
/// The same, but it offers only the passes that the --opt tool lists.
extern const PassRegistry tool_registry;

/// In a process that has loaded the plugins: writes what they added, as `mlir-opt --help` would.
void registry_describe_plugins(FILE *out);

/// What a pass has to be nested on, from a tool's messages about running it on a module.
char *registry_anchor_in(Span messages);

#endif
