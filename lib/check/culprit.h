// Finding the first value that goes wrong inside a function, by running both versions with probes.
#ifndef MLIRSH_CHECK_CULPRIT_H
#define MLIRSH_CHECK_CULPRIT_H

#include "lib/check/subject.h"

typedef struct {
  int step;
  int op;           ///< In preorder, at that step; -1 if it is not known.
  const Seen *seen; ///< Null if there is no such value.
} Landmark;

typedef struct {
  Landmark wrong;
  /// Only if values between it and `wrong` could not be compared: the last that agrees.
  Landmark right;
  bool has_gap;
  bool is_gradual;        ///< The error grows bit by bit, and no op makes it jump.
  Landmark nan, infinity; ///< Where those of the wrong output are first made.
  int step;
  int from;      ///< The step that it was compared with.
  Reply runs[2]; ///< The SeenValues of that step and of the wrong one.
  Samples input; ///< It borrows from the subject.
} Culprit;

void culprit_free(Culprit *culprit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Culprit, culprit_free)

/// For a subject whose numbers have differed in the round. Its values are compared with those of
/// `before`; without that, only NaN and infinities are looked for. Null if they cannot be seen.
Culprit *culprit_find(const Round *round, const Subject *subject, const Plan *before);

/// A module with only the op that the wrong value comes from, as it was at step `from`, and with
/// `depth` layers of the ops before it. Its inputs are arguments, or with `is_real` constants.
GBytes *culprit_extract(Engine *engine, const Plan *plan, const Culprit *culprit, int depth,
                        bool is_real, GError **error);

#endif
