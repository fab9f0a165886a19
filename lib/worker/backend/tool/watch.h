// Watching passes run in the --opt tool, through the flags that every such tool has. These are the
// Backend's entries of the same names.
#ifndef MLIRSH_WORKER_BACKEND_TOOL_WATCH_H
#define MLIRSH_WORKER_BACKEND_TOOL_WATCH_H

#include "lib/worker/ir/module.h"

bool tool_trace(Module *module, const TraceRequest *request, StepTimes *times, GError **error);
bool tool_print_failed(Module *module, const PrintFailedRequest *request, FILE *out,
                       GError **error);
GStrv tool_slice_command(const Module *module, const Slice *slice, const PrintStyle *style,
                         GError **error);
bool tool_can_print_topic(const char *topic);

#endif
