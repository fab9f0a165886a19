// Seeing the values inside a run; see add_probes in lib/protocol/messages.def.
#ifndef MLIRSH_WORKER_MODEL_PROBES_H
#define MLIRSH_WORKER_MODEL_PROBES_H

#include "lib/worker/values/cells.h"

typedef struct {
  Seen seen;          ///< What is the same each time.
  Value value;        ///< Its type is that in the IR.
  Value passed;       ///< As the program passes it, which for a scalar is in a memref.
  GPtrArray *sources; ///< Of Probe.
  const char *callee; ///< What its op calls, or null.
  int turns;
  int latest; ///< For the listener.
} Probe;

/// Those that the step has added, in this process or one that it is a fork of.
const GPtrArray *probes_all(void);
/// The probes of what a function returns, and of its memref arguments; or null.
const GPtrArray *probes_of_outputs(const char *function);

/// `listener` is called each time that a probe is passed, when its `passed` holds the value.
void probes_listen(void (*listener)(Probe *probe, void *data), void *data);

#endif
