// Each number of a guarded program has a mark, which says how far it can be trusted. Of two marks,
// the greater says more against it.
#ifndef MLIRSH_WORKER_GUARDS_MARKS_H
#define MLIRSH_WORKER_GUARDS_MARKS_H

#include <math.h>

#include "lib/worker/guards/sites.h"

/// Up to MARK_UNKNOWN, the bits of a float: how far other rounding may move the number. Above, the
/// number is poison, and the mark stands for the cause.
typedef uint32_t Mark;

enum {
  MARK_FIXED = 0, ///< No pass may change a bit of it.
  /// From 1 up to this, a pass may compute it in another way, but none of those rounds. It is an
  /// integer whose partial sums are less than 2 to the power of the mark, or no sum.
  MARK_EXACT = 64,
  MARK_UNKNOWN = 0x7f800000 ///< Other rounding may make it any number.
};

static inline Mark mark_of_bound(double bound) {
  float narrow = isnan(bound) ? INFINITY : (float)bound;
  Mark mark = 0;
  memcpy(&mark, &narrow, sizeof mark);
  return bound != 0 ? MAX(mark, MARK_EXACT + 1) : 1;
}

static inline float mark_bound(Mark mark) {
  float bound = 0;
  memcpy(&bound, &mark, sizeof bound);
  return bound;
}

/// Each is less than those before it, so the greatest of several names the earliest op.
Mark mark_of_poison(const Site *site, const char *problem);
/// Null unless the mark is poison.
const char *mark_cause(Mark mark);

/// From this byte of the standard output on, the printed numbers have this mark.
typedef struct {
  int64_t offset;
  int64_t mark;
} PrintedMark;

/// What the marks have shown in the present run.
typedef struct {
  bool are_stored;  ///< Some memory has one.
  bool are_lost;    ///< A number with a bound has gone where its mark cannot follow.
  bool is_unsteady; ///< A branch or an address depends on rounding.
  GArray *printed;  ///< Of PrintedMark.
} Marks;

extern Marks marks;

void marks_reset(void);

// The first three end the run if the mark is poison.
void marks_decide(Mark mark);
void marks_let_go(Mark mark);
void marks_print(Mark mark);

/// The greatest mark of these bytes.
Mark marks_at(const void *at, size_t size);
void marks_set(const void *at, size_t size, Mark mark);
/// For `count` numbers of `size` bytes in a row.
void marks_load(const char *at, size_t size, size_t count, Mark *loaded);
void marks_store(const char *at, size_t size, size_t count, const Mark *stored);
/// For those of `count` addresses that are not null.
void marks_gather(const char *const *addresses, size_t size, size_t count, Mark *loaded);
void marks_scatter(const char *const *addresses, size_t size, size_t count, const Mark *stored);

/// The marks of a range, while it is copied.
typedef struct {
  Mark *at; ///< Null if it has none.
  size_t count, size;
} LiftedMarks;
LiftedMarks marks_lift(const char *at, size_t size);
void marks_put_down(const char *at, LiftedMarks lifted);

/// Lets the buffer for a call's results hold marks, though it is not in the heap.
void marks_open_results(char *start, size_t size);

#endif
