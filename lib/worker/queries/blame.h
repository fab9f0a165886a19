// Which steps and patterns made or removed some ops, grouped and counted.
#ifndef MLIRSH_WORKER_QUERIES_BLAME_H
#define MLIRSH_WORKER_QUERIES_BLAME_H

#include "lib/worker/ir/module.h"

/// Query, on the source: runs a recipe that also has "pattern", a glob for op names, or "index", an
/// op of the result in preorder. The answer has, largest group first:
///   "present"  groups of the ops in the result: "count", "chain", and the "file" and "lines" of
///   their
///              source ops. A chain leads back from the op; each link has "op", "step" and
///              "pattern".
///   "removed"  groups of the ops that a step removed: "count", "op", "step" and "pattern".
json_t *blame_query(Module *module, json_t *recipe, FILE *out, GError **error);

#endif
