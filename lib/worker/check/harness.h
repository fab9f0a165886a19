// Compiling a lowered module so that it can be called again and again in one process, each time
// from the same state. A process uses one harness at a time, which takes its standard output.
#ifndef MLIRSH_WORKER_CHECK_HARNESS_H
#define MLIRSH_WORKER_CHECK_HARNESS_H

#include "lib/protocol/messages.h"
#include "lib/worker/guards/marks.h"
#include "lib/worker/jit/trap.h"
#include "lib/worker/values/values.h"

typedef struct Harness Harness;
typedef void (*Packed)(void **);

typedef struct {
  int64_t ticks;  ///< Guarded only; 0 for no limit.
  double seconds; ///< 0 for no limit. A program with threads has no ticks, so it needs this.
  int fill;       ///< The byte in fresh heap and stack memory.
  const char *const *globals; ///< Those whose contents are added to the output.
} RunLimits;

typedef struct {
  RunEnd end;
  const char *reason;    ///< For people, with the op and its place. It lives as long as the job.
  int64_t ticks;         ///< Guarded: a repeatable measure of the work done.
  const char *unwritten; ///< Guarded: like `reason`, for the first load of unwritten memory.
  Span printed;          ///< Its standard output, until the next call.
} RunOutcome;

typedef enum {
  WATCH_NOTHING,
  WATCH_FAULTS,   ///< A run ends where the program does something undefined.
  WATCH_ROUNDING, ///< That, and its floats get bounds if a pass may change any.
} Watch;

Harness *harness_new(Module *module, CalleeList callees, int level, Watch watch, GError **error);
/// Then it watches nothing.
bool harness_has_threads(const Harness *harness);
Packed harness_find(Harness *harness, const char *symbol, GError **error);

/// Frees all that the last run or `harness_allocate` allocated.
void harness_reset(Harness *harness);
/// Memory for an argument: aligned to 64 bytes, padded, and counted as written. Null if too large.
void *harness_allocate(size_t size);
/// Restores the globals and clocks, runs the constructors, and calls the function.
RunOutcome harness_call(Harness *harness, Packed function, void **slots, RunLimits limits);
/// Guarded: whether these bytes are in live memory, and have been written.
bool harness_is_written(Harness *harness, const void *at, size_t size);
/// For an output with at least one cell. False unless there is a harness, and it is guarded.
bool harness_is_freed(const Harness *harness, const Value *value);
/// That of a cell of an output, after a call.
Mark harness_mark_of(const Value *value, int64_t index);

/// Whether it gives the results of all the callee's samples, and they hold something to compare.
/// Only true is a verdict, since its globals and clocks are not put back between calls.
bool compare_agrees(const Module *module, const Callee *callee, Packed function);

#endif
