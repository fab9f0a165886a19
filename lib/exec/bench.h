// Timing compiled programs against each other.
#ifndef MLIRSH_EXEC_BENCH_H
#define MLIRSH_EXEC_BENCH_H

#include "lib/exec/call.h"

/// Compiles them all, warms each up, and then times them in turn, round after round. Gives for each
/// the seconds of one call as "median", "low" and "high" (the quartiles), "min" and "max", with the
/// number of "samples" and the "calls" in each. It stops early if no call takes under `limit`
/// seconds.
json_t *bench_run(Engine *engine, const PreparedCall *programs, guint count, double limit,
                  GError **error);

/// Whether the middle halves of two timings overlap.
bool bench_within_noise(const json_t *a, const json_t *b);

#endif
