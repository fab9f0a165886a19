// Seeded numbers for the arguments of a function.
#ifndef MLIRSH_WORKER_CHECK_NUMBERS_H
#define MLIRSH_WORKER_CHECK_NUMBERS_H

#include "lib/protocol/messages.h"
#include "lib/worker/values/element.h"

typedef enum {
  NUMBERS_PLAIN,  ///< Small and never zero, so that they serve as divisors and indices.
  NUMBERS_SIGNED, ///< The same, with negative integers.
  NUMBERS_POSITIVE,
  NUMBERS_TINY,  ///< From -4 to 4, so that they are often equal or zero.
  NUMBERS_EXACT, ///< Integers so small that their sums and products are exact in any order.
  NUMBERS_ZERO,
  NUMBERS_CONSTANT, ///< The constants of the IR and their neighbours.
  NUMBERS_EDGE,     ///< The limits of types, powers of two, NaN, infinities and signed zeros.
  NUMBERS_ANY,
  NUMBER_STYLE_COUNT,
} NumberStyle;

/// A cell. The hints rule out numbers on which a right pass may give another result.
uint64_t number_draw(const Element *element, NumberStyle style, const Hints *hints, GRand *random);

/// Lower for a number that is simpler to read.
int number_weight(const Element *element, uint64_t cell);

/// Whether a pass may change how the function's floats round.
static inline bool hints_are_loose(const Hints *hints) {
  return hints->reorders || hints->approximates || hints->is_translated ||
         hints->precision < FLT_MANT_DIG;
}

#define RANDOM_BELOW(random, count) g_rand_int_range(random, 0, (int)(count))
#define RANDOM_ITEM(random, array) (array)[RANDOM_BELOW(random, G_N_ELEMENTS(array))]

#endif
