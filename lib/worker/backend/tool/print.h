// Having the --opt tool print.
#ifndef MLIRSH_WORKER_BACKEND_TOOL_PRINT_H
#define MLIRSH_WORKER_BACKEND_TOOL_PRINT_H

#include "lib/worker/ir/module.h"

/// Adds the flags that make the tool print in this style.
void tool_add_style_flags(const PrintStyle *style, GStrvBuilder *flags);

bool tool_print(Module *module, const PrintStyle *style, const Printer *printer, GError **error);

#endif
