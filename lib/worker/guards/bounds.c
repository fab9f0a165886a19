#include "lib/worker/guards/bounds.h"

#include <math.h>

/// A partial result in another order is taken to be at most this many times as large.
enum { HEADROOM = 4 };

typedef struct {
  double number;
  double bound;
  double exact_size; // Of the partial sums in it, if those were all exact.
} Bounded;

static inline Bounded operand(const Operation *operation, int index, unsigned lane) {
  Mark mark = operation->marks[index][lane];
  Bounded operand = {operation->numbers[index][lane]};
  if (mark > MARK_EXACT)
    operand.bound = mark_bound(mark);
  else if (mark > 1)
    operand.exact_size = (double)(UINT64_C(1) << (mark - 1));
  return operand;
}

/// Errors of different origins mostly cancel, so they add up as squares. A part of each rounding is
/// added whole, since a sum of equal terms errs the same way each time.
static inline double rounded(const Operation *operation, double first, double second, double size) {
  if (size > operation->largest / HEADROOM)
    return INFINITY;
  double own = size > 0 ? MAX(size * operation->unit, operation->least) : 0;
  return sqrt(first * first + second * second + own * own) + own / BOUND_FACTOR;
}

static inline bool are_small_integers(const Operation *operation, Bounded a, Bounded b,
                                      double size) {
  return a.bound + b.bound == 0 && size * operation->unit * HEADROOM <= 1 &&
         a.number == (double)(int64_t)a.number && b.number == (double)(int64_t)b.number;
}

static inline bool may_be_zero(Bounded a) {
  return a.bound > 0 && fabs(a.number) <= BOUND_FACTOR * a.bound;
}

/// An infinity or a NaN comes out of any order, unless a product is multiplied out.
static inline double beyond_numbers(const Operation *operation) {
  return operation->may_regroup ? INFINITY : 0;
}

/// Integers that have cancelled would be rounded with the rest in another order.
static inline Bounded sum(const Operation *operation, Bounded a, Bounded b) {
  double size = fabs(a.number) + fabs(b.number);
  size = MAX(size, MAX(a.exact_size, b.exact_size));
  Bounded result = {a.number + b.number};
  if (!isfinite(a.number) || !isfinite(b.number))
    result.bound = beyond_numbers(operation);
  else if (are_small_integers(operation, a, b, size))
    result.exact_size = size;
  else
    result.bound = rounded(operation, a.bound, b.bound, size);
  return result;
}

static inline Mark mark_of_sum(Bounded sum) {
  return sum.exact_size > 0 ? g_bit_storage((gulong)sum.exact_size) : mark_of_bound(sum.bound);
}

static inline double product(const Operation *operation, Bounded a, Bounded b) {
  if (!isfinite(a.number) || !isfinite(b.number))
    return may_be_zero(a) || may_be_zero(b) ? INFINITY : beyond_numbers(operation);
  double size = fabs(a.number * b.number);
  if (are_small_integers(operation, a, b, MAX(size, MAX(fabs(a.number), fabs(b.number)))))
    return 0;
  return rounded(operation, a.bound * (fabs(b.number) + BOUND_FACTOR * b.bound),
                 b.bound * fabs(a.number), size);
}

static double quotient(const Operation *operation, Bounded a, Bounded b, Mark divisor) {
  if (may_be_zero(b) || (b.number == 0 && (divisor || may_be_zero(a))))
    return INFINITY; // A zero that a pass may compute in another way has no certain sign.
  if (!isfinite(a.number) || !isnormal(b.number))
    return beyond_numbers(operation);
  double size = fabs(a.number / b.number), least = fabs(b.number) - BOUND_FACTOR * b.bound;
  return rounded(operation, a.bound / least, size * b.bound / least, size);
}

static double distance(double a, double b) {
  return a == b || (isnan(a) && isnan(b)) ? 0 : fabs(a - b);
}

static double approximation(const Operation *operation, Bounded exact, double result) {
  if (!isfinite(result))
    return exact.bound;
  if (fabs(result) > operation->largest / HEADROOM)
    return INFINITY;
  return exact.bound + (operation->relative * fabs(result) + operation->absolute) / BOUND_FACTOR;
}

static Mark apply_rule(const Operation *operation, unsigned lane) {
  Bounded a = operand(operation, 0, lane), b = operand(operation, 1, lane),
          c = operand(operation, 2, lane);
  double result = operation->results[lane];
  switch (operation->rule) {
  case RULE_SUM:
    return mark_of_sum(sum(operation, a, b));
  case RULE_PRODUCT:
    return mark_of_bound(product(operation, a, b));
  case RULE_QUOTIENT:
    return mark_of_bound(quotient(operation, a, b, operation->marks[1][lane]));
  case RULE_FUSED:
    return mark_of_sum(sum(operation, (Bounded){a.number * b.number, product(operation, a, b)}, c));
  case RULE_TOTAL:
    for (unsigned i = 0; i < operation->lanes; i++)
      a = sum(operation, a, operand(operation, 1, i));
    return mark_of_sum(a);
  case RULE_NARROWING:
    return mark_of_bound(!isfinite(a.number) || (a.bound == 0 && a.number == result)
                             ? 0
                             : rounded(operation, a.bound, 0, fabs(a.number)));
  case RULE_MOVEMENT:
    return mark_of_bound(a.bound +
                         (distance(b.number, result) + distance(c.number, result)) / BOUND_FACTOR);
  default:
    return mark_of_bound(approximation(operation, a, result));
  }
}

static Mark choice(const Operation *operation, unsigned lane) {
  Mark condition = operation->marks[0][lane], first = operation->marks[1][lane],
       second = operation->marks[2][lane];
  Mark taken = operation->numbers[0][lane] != 0 ? first : second;
  if (condition <= MARK_EXACT)
    return taken;
  if (condition > MARK_UNKNOWN || taken > MARK_UNKNOWN)
    return MAX(condition, taken);
  Mark worst = MIN(MAX(first, second), MARK_UNKNOWN);
  double gap = distance(operation->numbers[1][lane], operation->numbers[2][lane]);
  return mark_of_bound((worst > MARK_EXACT ? mark_bound(worst) : 0) + gap / BOUND_FACTOR);
}

static Mark mark_of(const Operation *operation, unsigned lane) {
  if (operation->rule == RULE_CHOICE)
    return choice(operation, lane);
  Mark worst = MAX(operation->marks[0][lane], operation->marks[1][lane]);
  worst = MAX(worst, operation->marks[2][lane]);
  for (unsigned i = 0; operation->rule == RULE_TOTAL && i < operation->lanes; i++)
    worst = MAX(worst, operation->marks[1][i]);
  if (worst >= MARK_UNKNOWN || (worst == MARK_FIXED && !operation->may_change))
    return worst;
  // The same operands give the same bits, but for the sign of a zero, which only a divisor shows.
  if (worst <= MARK_EXACT && !operation->may_change && isfinite(operation->results[lane]))
    return worst;
  return apply_rule(operation, lane);
}

void bounds_compute(const Operation *operation) {
  unsigned lanes = operation->rule == RULE_TOTAL ? 1 : operation->lanes;
  for (unsigned lane = 0; lane < lanes; lane++)
    operation->result_marks[lane] = mark_of(operation, lane);
}
