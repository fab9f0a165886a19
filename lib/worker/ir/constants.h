// Printing a module without encoding the constants that are elided.
#ifndef MLIRSH_WORKER_IR_CONSTANTS_H
#define MLIRSH_WORKER_IR_CONSTANTS_H

#include "lib/worker/ir/module.h"

/// The MlirshPrinter.standIn for a PrintStyle that elides resources. MLIR encodes a blob before it
/// finds it too long, so it gets one that is only just so. With tagging, that one holds the tag.
Span constants_stand_in(Span blob, void *style);
size_t constants_stand_in_size(const PrintStyle *style);

/// For Printed.history, after the print.
const char *constants_history(const Module *module);

/// The tag of each op that holds elided constants, by the op's `ptr`. There are none if another
/// MLIR prints, since that writes them itself.
GHashTable *constants_tags(const Module *module, const PrintStyle *style);

#endif
