// Having the twin print. The first three are the Backend's entries.
#ifndef MLIRSH_WORKER_BACKEND_ATTACHED_PRINT_H
#define MLIRSH_WORKER_BACKEND_ATTACHED_PRINT_H

#include "lib/worker/ir/module.h"

bool attached_print(Module *module, const PrintStyle *style, const Printer *printer,
                    GError **error);
bool attached_look(Module *module, GError **error);
bool attached_write_bytecode(Module *module, FILE *out, GError **error);

/// Null on failure.
GBytes *attached_bytecode(Module *module, const char *producer, GError **error);
bool attached_hand_over(Module *module, Handover *handover, FILE *out, GError **error);
const char *attached_producer(void);

#endif
