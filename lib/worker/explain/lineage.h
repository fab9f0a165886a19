// Follows every op through a run. Each op is given a location of its own as a tag; a pass hands an
// op's location on to what it makes from it, so the tags tell where ops came from even in passes
// that use no patterns. This happens in a throwaway job.
#ifndef MLIRSH_WORKER_EXPLAIN_LINEAGE_H
#define MLIRSH_WORKER_EXPLAIN_LINEAGE_H

#include "lib/worker/ir/module.h"
#include "lib/worker/mlir/RewriteDrivers.h"

/// The making or the removing of an op.
typedef struct {
  int step;            ///< 0 for the making of an op of the source.
  int rewrite;         ///< Its K, or 0 if that is not known.
  const char *pattern; ///< Or "a fold", a transform op, or null.
  const char *script;  ///< FILE:LINE of the transform op, or null.
} Change;

typedef struct {
  const char *name;
  int parent; ///< The index of the op that it was made from; 0 if none is known.
  Change made;
  Change removed;      ///< Empty if it is not known.
  MlirLocation origin; ///< For an op of the source.
  int last_step;       ///< The last step after which it was there; -1 if it never was.
  int attempt;         ///< Which use of a pattern made it.
  int seen;            ///< The last sweep over the IR that found it.
  bool is_gone;        ///< A sweep has missed it.
  int from, to;        ///< It and the ops in it, among the survivors of `last_step`.
} Life;

typedef struct {
  GArray *lives;     ///< The Life of every op that there ever was, counted from 1.
  GArray *survivors; ///< The index of each op in the result, in preorder.
} Lives;

static inline Life *life_at(const Lives *lives, int index) {
  return &g_array_index(lives->lives, Life, index);
}

Lives lives_new(void);
/// The position in the source of an op, or of the one that it stems from; or a null location.
MlirLocation life_position(const Lives *lives, const Life *op);

typedef struct {
  /// Gets each pattern that the last step tries. It has a `reason`, or else it was `rewrite`.
  void (*tried)(int life, const char *pattern, const char *reason, int rewrite, void *data);
  /// Gets what each dialect conversion of the last step makes of each op.
  void (*legality)(int life, MlirshLegality legality, void *data);
  void *data;
  bool keeps_input; ///< `survivors` stays as it is before the last step, which may fail.
} LineageOptions;

/// Runs a slice, which must be on one thread.
bool lineage_follow(Module *module, const Slice *slice, LineageOptions options, Lives *lives,
                    GError **error);
/// While that runs, the index of an op's life.
int lineage_identify(MlirOperation op);

/// What `lineage_follow` does for passes that run in another process. An op's tag is its place in
/// the print before each step, and no pattern is known.
bool lineage_follow_prints(Module *module, const Slice *slice, Lives *lives, GError **error);

#endif
