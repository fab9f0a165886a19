// What MLIR's TableGen files say about each upstream op, as mlir-tblgen wrote it during the build.
#ifndef MLIRSH_PIPELINE_OP_MANUAL_H
#define MLIRSH_PIPELINE_OP_MANUAL_H

#include "lib/support/text.h"

typedef struct {
  char *name;
  char *summary; ///< May be empty.
  Span section;
} OpEntry;

/// The OpEntries, in the order of their names. They last.
const GPtrArray *op_manual_entries(GError **error);

/// Its section as plain text.
char *op_manual_describe(const OpEntry *entry);

#endif
