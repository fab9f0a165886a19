// Changing the checks that fail, and no others, until FileCheck passes.
#ifndef MLIRSH_WORKER_LIT_UPDATE_H
#define MLIRSH_WORKER_LIT_UPDATE_H

#include "lib/support/text.h"
#include "lib/worker/mlir/FileCheck.h"

/// The test with checks that `output` passes; or null if it finds none.
GString *update_checks(Span test, Span output, MlirshFileCheckConfig config);

#endif
