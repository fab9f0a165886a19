// Doing in one job what a lit test's mlir-opt does, from parsing to printing.
#ifndef MLIRSH_LIT_REPLAY_H
#define MLIRSH_LIT_REPLAY_H

#include "lib/ir/module.h"

/// Query, on no module: writes what mlir-opt would write to standard output. Its recipe also has
/// the test's "text" and "name", a "style", mlir-opt's printing "flags", and these switches:
///   "verifies", "only-expected"  as -verify-diagnostics and its value
///   "merges-errors"              as 2>&1
///   "expects-failure"            as lit's `not`
///   "translates"                 as a pipe into mlir-translate -mlir-to-llvmir
json_t *replay_query(Module *module, json_t *recipe, FILE *out, GError **error);

#endif
