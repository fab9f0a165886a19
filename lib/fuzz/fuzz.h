// Varying programs until a pass crashes, hangs, breaks the IR or miscompiles.
#ifndef MLIRSH_FUZZ_FUZZ_H
#define MLIRSH_FUZZ_FUZZ_H

#include "lib/session/session.h"

typedef struct {
  const GPtrArray *parts; ///< The SuiteParts to start from; null for the session's module.
  double seconds;         ///< Each of these two limits is off if it is 0.
  int variants;
  /// Hears of each fault once: its `kind`, `culprit` and `message`, the text of a `reproducer`, and
  /// the `lines` of that one's module. Failing ends the search.
  bool (*on_finding)(json_t *finding, void *data, GError **error);
  void *data;
} FuzzOrder;

typedef struct {
  int variants; ///< They were valid, and went through the passes.
  int changed;  ///< Of those, the different ones that a pass changed.
  int judged;   ///< Of those, the ones that `check` could compare.
  int rewrites; ///< Kinds of rewrite that were seen to apply.
  int skipped;  ///< Parts that could not be used.
  int findings;
  double seconds;
} FuzzTotals;

/// After Ctrl-C it succeeds with what it has.
bool fuzz_search(Session *session, const FuzzOrder *order, FuzzTotals *totals, GError **error);

#endif
