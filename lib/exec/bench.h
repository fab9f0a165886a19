// Timing compiled programs against each other.
#ifndef MLIRSH_EXEC_BENCH_H
#define MLIRSH_EXEC_BENCH_H

#include "lib/exec/call.h"

/// Compiles them all, warms each up, and then times them in turn, round after round. Gives for each
/// the seconds of one call as "median", "low" and "high" (the quartiles), "min" and "max", with the
/// number of "samples" and the "calls" in each.
json_t *bench_run(Engine *engine, const PreparedCall *programs, guint count, GError **error);

#endif
