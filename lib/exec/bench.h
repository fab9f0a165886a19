// Timing compiled programs against each other.
#ifndef MLIRSH_EXEC_BENCH_H
#define MLIRSH_EXEC_BENCH_H

#include "lib/engine/batch.h"
#include "lib/exec/call.h"

/// A program that is being timed.
typedef struct {
  const PreparedCall *program;
  GPtrArray *copies; ///< Of PausedJob.
  int calls;         ///< In each sample.
  GArray *samples;   ///< The seconds of one call, sorted.
  bool agrees;       ///< See Call.expected.
  bool is_dropped;
  GError *failure;
} Runner;

Runner *runner_new(const PreparedCall *program);
void runner_free(Runner *runner);
double runner_median(const Runner *runner);
/// The seconds of one call as "median", "low" and "high" (the quartiles), "min" and "max", with the
/// number of "samples" and the "calls" in each.
json_t *runner_summary(const Runner *runner);

/// Compiles the programs side by side, each into one more process. A Runner may get a failure.
bool runners_compile(Engine *engine, const GPtrArray *runners, GError **error);
/// Times them briefly, in turns, and drops those that are clearly slower than another. It fails
/// only on Ctrl-C.
bool runners_race(Engine *engine, const GPtrArray *runners, GError **error);

/// Compiles the programs, and times them thoroughly. Gives the summary of each.
json_t *bench_run(Engine *engine, const PreparedCall *programs, guint count, GError **error);
/// Whether the middle halves of two timings overlap.
bool bench_within_noise(const json_t *a, const json_t *b);

#endif
