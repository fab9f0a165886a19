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

/// The seconds of one call.
typedef struct {
  double median, min, max;
  double low, high; ///< The quartiles.
  int samples;      ///< 0 for a program that was not timed.
  int calls;        ///< In each.
} Timing;

Runner *runner_new(const PreparedCall *program);
void runner_free(Runner *runner);
double runner_median(const Runner *runner);
Timing runner_timing(const Runner *runner);

/// Compiles the programs side by side, each into one more process. A Runner may get a failure.
bool runners_compile(Engine *engine, const GPtrArray *runners, GError **error);
/// Times them briefly, in turns, and drops those that are clearly slower than another. It fails
/// only on Ctrl-C.
bool runners_race(Engine *engine, const GPtrArray *runners, GError **error);

/// Compiles the programs, and times them thoroughly. `timings` has a place for each.
bool bench_run(Engine *engine, const PreparedCall *programs, guint count, Timing *timings,
               GError **error);
/// Whether the middle halves of two timings overlap.
bool bench_within_noise(const Timing *a, const Timing *b);

#endif
