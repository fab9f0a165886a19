// Compiling a lowered module so that it can be called again and again in one process, each time
// from the same state. A process uses one harness at a time, which takes its standard output.
#ifndef MLIRSH_WORKER_EXEC_HARNESS_H
#define MLIRSH_WORKER_EXEC_HARNESS_H

#include "lib/protocol/messages.h"
#include "lib/worker/exec/trap.h"
#include "lib/worker/ir/module.h"

typedef struct Harness Harness;
typedef void (*Packed)(void **);

typedef struct {
  int64_t ticks;  ///< Guarded only; 0 for no limit.
  double seconds; ///< 0 for no limit. A program with threads has no ticks, so it needs this.
  int fill;       ///< The byte in fresh heap and stack memory.
} RunLimits;

typedef struct {
  RunEnd end;
  const char *reason;    ///< For people, with the op and its place. It lives as long as the job.
  int64_t ticks;         ///< Guarded: a repeatable measure of the work done.
  const char *unwritten; ///< Guarded: like `reason`, for the first load of unwritten memory.
  Span printed;          ///< Its standard output, until the next call.
} RunOutcome;

/// With `guarded`, a run ends where the program does something undefined.
Harness *harness_new(Module *module, CalleeList callees, int level, bool guarded, GError **error);
Packed harness_find(Harness *harness, const char *symbol, GError **error);

/// Frees all that the last run or `harness_allocate` allocated.
void harness_reset(Harness *harness);
/// Memory for an argument: aligned to 64 bytes, padded, and counted as written. Null if too large.
void *harness_allocate(size_t size);
/// Restores the globals and clocks, runs the constructors, and calls the function.
RunOutcome harness_call(Harness *harness, Packed function, void **slots, RunLimits limits);
/// Guarded: whether these bytes are in live memory, and have been written.
bool harness_is_written(Harness *harness, const void *at, size_t size);

#endif
