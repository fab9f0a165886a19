// Varying programs until a pass crashes, hangs, breaks the IR or miscompiles.
#ifndef MLIRSH_FUZZ_FUZZ_H
#define MLIRSH_FUZZ_FUZZ_H

#include "lib/session/session.h"

typedef struct {
  const char *kind; ///< "crash", "hang", "memory", "invalid" or "miscompile".
  char *culprit;    ///< The guilty rewrite or pass.
  char *message;
  GString *reproducer;
  int lines; ///< Of its module.
} FuzzFinding;

typedef struct {
  const GPtrArray *parts; ///< The SuiteParts to start from; null for the session's module.
  double seconds;         ///< Each of these two limits is off if it is 0.
  int variants;
  /// Hears of each fault once. Failing ends the search.
  bool (*on_finding)(const FuzzFinding *finding, void *data, GError **error);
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
  double reducing; ///< The part of those that went to findings.
} FuzzTotals;

/// After Ctrl-C it succeeds with what it has.
bool fuzz_search(Session *session, const FuzzOrder *order, FuzzTotals *totals, GError **error);

#endif
