// What a compiler needs of a file of C, and EmitC does not see to.
#ifndef MLIRSH_WORKER_EMIT_C_SOURCE_H
#define MLIRSH_WORKER_EMIT_C_SOURCE_H

#include "lib/worker/ir/module.h"

/// Writes the includes, and changes the module so that each symbol is declared before its use. It
/// fails on a name that C does not allow.
bool c_prepare(const Module *module, FILE *out, GError **error);

#endif
