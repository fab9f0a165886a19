// Finding the passes that change the IR, by trying them all.
#ifndef MLIRSH_LOWER_SUGGEST_H
#define MLIRSH_LOWER_SUGGEST_H

#include "lib/lower/trial.h"

typedef struct {
  const Trial *trial;
  bool is_minor; ///< It only folds on the side, or leads to a device that the IR does not mention.
  bool repeats;  ///< A more useful pass gives the same op counts.
  const GPtrArray *alike; ///< The later trials, not minor, with the same op counts; or null.
} Suggestion;

/// Tries every pass on the result of `plan`, and calls `found` with each that changed it (with
/// `glob`: that removed matching ops), most useful first. On a large module the two most useful
/// kinds come at once, and the rest every second. Then it calls `found` with each that ran out of
/// time or crashed, whose `failure` is set.
bool suggest_search(Engine *engine, const Plan *plan, const char *glob,
                    void (*found)(const Suggestion *, void *), void *data, GError **error);

/// The texts of the passes that are tried first for an op, with a null after them.
GPtrArray *suggest_first_passes(const char *op);

/// The text of a pass that removes every `op` from the result of `plan`, or null. It takes at most
/// a few seconds.
char *suggest_remover(Engine *engine, const Plan *plan, const char *op);

/// What a trial did to the op counts of `before`: "-3 ops: -2 arith.addi, -1 arith.constant".
char *suggest_describe(const Census *before, const Trial *trial);

#endif
