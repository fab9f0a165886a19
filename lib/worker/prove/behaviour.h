// What a function does, in terms of its arguments.
#ifndef MLIRSH_WORKER_PROVE_BEHAVIOUR_H
#define MLIRSH_WORKER_PROVE_BEHAVIOUR_H

#include "lib/worker/prove/encoder.h"

/// With no wider indices, upstream's passes are safe from overflow.
enum { SMALL_INDEX_BITS = 20 };

typedef struct {
  Encoder encoder; ///< As it ended. The rest means nothing if it has an obstacle.
  MlirType type;
  LanesList arguments, results;
  IntList variables; ///< The term that stands for each lane of the arguments that are not given.
  bool narrows;      ///< Some of those are indices that have been kept in a range.
} Behaviour;

/// `literals` give the first arguments. The lanes of the others are variables.
Behaviour behaviour_of(const Module *module, const char *function, const char *const *literals,
                       IndexRange indices, bool is_reference);

/// The same for arguments that are at hand.
Behaviour behaviour_on(const Module *module, const char *function, LanesList arguments);

#endif
