// Follows every op through a run. Each op is given a location of its own as a tag; a pass hands an
// op's location on to what it makes from it, so the tags tell where ops came from even in passes
// that use no patterns. This happens in a throwaway job.
#ifndef MLIRSH_WORKER_QUERIES_LINEAGE_H
#define MLIRSH_WORKER_QUERIES_LINEAGE_H

#include "lib/worker/ir/module.h"

typedef struct {
  const char *name;
  int parent;          ///< The index of the op that it was made from; 0 if none is known.
  int step;            ///< That made it; 0 for an op of the source.
  const char *pattern; ///< That made it, or null.
  MlirLocation origin; ///< For an op of the source.
  int last_step;       ///< The last step after which it was there; -1 if it never was.
  const char *remover; ///< The pattern that removed it, "a fold", or null.
  int attempt;         ///< Which use of a pattern made it.
} Life;

/// Runs a slice, which must be on one thread. Returns the Life of every op that there ever was,
/// counted from 1, and sets `survivors` to the index of each op in the result, in preorder.
GArray *lineage_follow(Module *module, const Slice *slice, GArray **survivors, GError **error);

/// The same for passes that run in another process. An op's tag is its place in the print before
/// each step, and no pattern is known.
GArray *lineage_follow_prints(Module *module, const Slice *slice, GArray **survivors,
                              GError **error);

#endif
