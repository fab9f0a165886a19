// Bytecode from a newer MLIR. An op's properties are stored without their names, so a reader drops
// one that it does not know and says nothing. Such bytecode is taken only if nothing was lost: if
// the reader writes the same bytes again.
#ifndef MLIRSH_WORKER_IR_NEWER_H
#define MLIRSH_WORKER_IR_NEWER_H

#include "lib/worker/ir/module.h"

/// `given` is what was read, which may be text, and `rewritten` the reader's bytecode of it.
bool newer_check(const char *name, Span given, Span rewritten, GError **error);

/// The same where the linked MLIR read `given` as `op`.
bool newer_check_op(const char *name, Span given, MlirOperation op, MlirshResources resources,
                    GError **error);

#endif
