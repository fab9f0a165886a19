// What is known about each prefix of each plan, and which prefixes have a checkpoint. Plans that
// start alike share nodes. All of it can be recomputed, so any of it may be dropped.
#ifndef MLIRSH_ENGINE_CACHE_H
#define MLIRSH_ENGINE_CACHE_H

#include "lib/pipeline/plan.h"
#include "lib/pipeline/settings.h"
#include "lib/protocol/messages.h"
#include "lib/protocol/process.h"
#include "lib/support/error.h"

enum { CHECKPOINT_LIMIT = 64 };

typedef struct {
  Census *census;      ///< Null until the step has succeeded, as is the next.
  StepRun *run;        ///< As first measured.
  GString *transcript; ///< The start of what it wrote to standard error, or null.
  bool failed;         ///< When it was last tried, in the way that `failure` says.
  FailureKind failure;
  double seconds_to_fail;

  bool advised; ///< For the caller: the user has heard that the step matches no op.
} StepResult;

typedef struct Node Node;
typedef struct Cache Cache;

struct Node {
  StepResult result;
  Process *checkpoint;
  int64_t resident; ///< The checkpoint's memory, counting what it shares.
  Node *parent;
  GHashTable *children;
  Step *last_step; ///< That led to `last_child`, if no definition can change its meaning; or null.
  Node *last_child;

  guint64 used;
  /// Higher for each result that any node is given. So a result that is older than its parent's was
  /// made from IR that is gone.
  guint64 version;
};

Cache *cache_new(const Settings *settings);
void cache_free(Cache *cache);

/// The nodes of steps 0 to `last`. They stay valid until cache_collect or cache_forget.
GPtrArray *cache_path(Cache *cache, const Plan *plan, int last);

/// The node of a desk (see KEEPS_WORK), which hangs off that of its step and is evicted like any.
Node *cache_desk(Cache *cache, Node *node, const char *premise);

/// The last step of a path up to which all results are known and hold for `plan`; or -1.
int cache_known_prefix(const Plan *plan, const GPtrArray *path);

/// `dirtied` is at least the memory that it does not share with the other checkpoints.
void cache_add_checkpoint(Cache *cache, Node *node, Process *process, int64_t dirtied);
void cache_drop_checkpoint(Cache *cache, Node *node);
void cache_drop_all_checkpoints(Cache *cache);
/// See engine_set_aside.
void cache_set_aside(Cache *cache, int64_t bytes);
void cache_touch(Cache *cache, Node *node);

/// Evicts checkpoints until they fit their limits, or only `keep` is left.
void cache_trim(Cache *cache, const Node *keep);

/// Drops the nodes of sources that nobody holds, and the oldest if there are very many.
void cache_collect(Cache *cache);

/// Drops all that is known about a source, or about every source if it is null.
void cache_forget(Cache *cache, const Source *source);

/// Gives a node a new result, in the place of any older one and its checkpoint.
void cache_record(Cache *cache, Node *node, const StepRun *run, const Census *census,
                  const GString *transcript);
/// Makes every step from a source's node be run again.
void cache_forget_steps(Cache *cache, Node *source);
/// Drops the results of the steps that read a file which has changed since; with `all`, of every
/// step that read one.
void cache_forget_readers(Cache *cache, bool all);

#endif
