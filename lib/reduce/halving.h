// Finding where good turns bad among numbered points, some of which cannot be judged.
#ifndef MLIRSH_REDUCE_HALVING_H
#define MLIRSH_REDUCE_HALVING_H

#include "lib/support/base.h"

typedef enum { POINT_UNKNOWN, POINT_GOOD, POINT_BAD } PointState;

/// No point between the two is known to be good or bad.
typedef struct {
  int good;
  int bad;
} Bounds;

/// Setting `error` ends the search.
typedef PointState (*PointJudge)(int point, void *data, GError **error);

/// Moves the bounds towards each other. They are right so far even if it fails.
bool halving_narrow(Bounds *bounds, PointJudge judge, void *data, GError **error);

#endif
