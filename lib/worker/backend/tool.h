// The --opt way of doing things: a downstream project's own tool parses, runs and prints. Between
// calls the job keeps the tool's generic print, and a parse of it that knows no dialect.
#ifndef MLIRSH_WORKER_BACKEND_TOOL_H
#define MLIRSH_WORKER_BACKEND_TOOL_H

#include "lib/worker/ir/module.h"

bool tool_load(Module *module, const Source *source, GError **error);
/// `lenders` is set as dialects_end_step would give it.
bool tool_run_step(Module *module, const json_t *recipe, const json_t *step, json_t **lenders,
                   GError **error);
bool tool_print(Module *module, const json_t *style, MlirStringCallback write, void *data,
                MlirshLineCallback on_line, void *line_data, GError **error);
bool tool_write_bytecode(Module *module, FILE *out, GError **error);

/// Has the tool build the recipe's pass manager, and writes its dump if the recipe asks for that.
bool tool_build(Module *module, const json_t *recipe, FILE *out, GError **error);

/// After `module->op` was changed directly: has the tool read it back, which verifies it.
bool tool_accept_changes(Module *module, GError **error);

#endif
