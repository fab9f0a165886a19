#include "lib/worker/check/numbers.h"

#include <math.h>

/// Where rounding may change, floats stay within this factor of 1, so that no order of adding them
/// overflows.
static const double LOOSE_RANGE = 64;
/// Where indices may be assumed not to overflow, they have at most so many bits.
enum { SAFE_INDEX_BITS = 20 };

static uint64_t random_bits(GRand *random) {
  uint64_t high = g_rand_int(random);
  return high << 32 | g_rand_int(random);
}

static uint64_t with_any_sign(uint64_t number, GRand *random) {
  return g_rand_boolean(random) ? -number : number;
}

static uint64_t integer_constant(const Hints *hints, GRand *random) {
  size_t count = hints->integers.length / sizeof(int64_t);
  return count ? ((const uint64_t *)hints->integers.data)[RANDOM_BELOW(random, count)] : 0;
}

static uint64_t neighbour(uint64_t number, GRand *random) {
  static const int steps[] = {0, 0, 0, 1, -1, 1, -1, 2, -2};
  return number + RANDOM_ITEM(random, steps);
}

static uint64_t draw_integer(const Element *element, NumberStyle style, const Hints *hints,
                             GRand *random) {
  int bits = element->is_index && hints->has_index_maths ? SAFE_INDEX_BITS : element->bits;
  if (bits == 1 && style != NUMBERS_ZERO)
    return g_rand_double(random) < 0.5;
  switch (style) {
  case NUMBERS_PLAIN:
    return 1 + (int)(g_rand_double(random) * (element->is_index ? 3 : 9));
  case NUMBERS_SIGNED:
    return with_any_sign(1 + RANDOM_BELOW(random, 9), random);
  case NUMBERS_POSITIVE:
    return RANDOM_BELOW(random, g_rand_boolean(random) ? 10 : 70);
  case NUMBERS_TINY:
  case NUMBERS_EXACT:
    return g_rand_int_range(random, -4, 5);
  case NUMBERS_CONSTANT: {
    uint64_t number = integer_constant(hints, random);
    if (!RANDOM_BELOW(random, 3))
      number += with_any_sign(integer_constant(hints, random), random);
    number = neighbour(number, random);
    return RANDOM_BELOW(random, 3) ? number : -number;
  }
  case NUMBERS_EDGE: {
    const int powers[] = {
        0, 7, 8, 15, 16, 31, 32, bits - 1, bits - 1, bits - 1, RANDOM_BELOW(random, bits)};
    int power = RANDOM_ITEM(random, powers);
    return neighbour(with_any_sign(UINT64_C(1) << MIN(power, bits - 1), random), random);
  }
  case NUMBERS_ANY: {
    int width = g_rand_boolean(random) ? bits : 1 + RANDOM_BELOW(random, bits);
    return (int64_t)random_bits(random) >> (64 - width);
  }
  default:
    return 0;
  }
}

static double float_edge(const Element *element, const Hints *hints, GRand *random) {
  static const double simple[] = {0, 0, 1, 0.5, 1.5, 2.5, INFINITY, NAN};
  if (hints_are_loose(hints) || g_rand_boolean(random))
    return RANDOM_ITEM(random, simple);
  const double limits[] = {element_to_double(element, element_largest(element)),
                           element_to_double(element, 1), ldexp(1, element->precision - 1) + 1,
                           ldexp(1, RANDOM_BELOW(random, 65)),
                           0.5 - ldexp(1, -element->precision - 1)};
  return RANDOM_ITEM(random, limits);
}

static double draw_float(const Element *element, NumberStyle style, const Hints *hints,
                         GRand *random) {
  // Few bits, so that short sums and products are exact in any order.
  double plain = (floor(g_rand_double(random) * 256) - 127.5) / 64;
  static const int mostly_zero[] = {-1, 0, 0, 1};
  size_t constants = hints->floats.length / sizeof(double);
  switch (style) {
  case NUMBERS_POSITIVE:
    return fabs(plain) * (g_rand_boolean(random) ? 1 : 4);
  case NUMBERS_TINY:
    return g_rand_int_range(random, -8, 9) / 2.0;
  case NUMBERS_EXACT:
    return hints->precision < FLT_MANT_DIG ? RANDOM_ITEM(random, mostly_zero)
                                           : g_rand_int_range(random, -3, 4);
  case NUMBERS_ZERO:
    return 0;
  case NUMBERS_CONSTANT:
    return copysign(
        constants ? ((const double *)hints->floats.data)[RANDOM_BELOW(random, constants)] : 1,
        plain + 1);
  case NUMBERS_EDGE:
    return copysign(float_edge(element, hints, random), plain);
  case NUMBERS_ANY:
    return ldexp(copysign(1 + g_rand_double(random), plain),
                 hints_are_loose(hints) ? g_rand_int_range(random, -4, 3)
                                        : g_rand_int_range(random, -40, 40));
  default:
    return plain;
  }
}

static bool is_allowed(double number, NumberStyle style, const Hints *hints) {
  if (hints->has_complex_maths && !isnormal(number))
    return false;
  if (!isfinite(number))
    return !hints->reads_float_bits;
  return !hints_are_loose(hints) || number == 0 ||
         (style == NUMBERS_CONSTANT && !hints->approximates) ||
         (fabs(number) <= LOOSE_RANGE && fabs(number) >= 1 / (2 * LOOSE_RANGE));
}

uint64_t number_draw(const Element *element, NumberStyle style, const Hints *hints, GRand *random) {
  if (hints->has_narrow_domain && style > NUMBERS_ZERO)
    style = NUMBERS_PLAIN;
  if (!element->is_float) {
    uint64_t number = draw_integer(element, style, hints, random);
    bool is_bound = element->is_index && hints->has_loops;
    return element_from_int(element, (int64_t)(is_bound && (int64_t)number < 0 ? ~number : number));
  }
  double number = draw_float(element, style, hints, random);
  return element_from_double(element, is_allowed(number, style, hints) ? number : 1);
}

int number_weight(const Element *element, uint64_t cell) {
  if (!element->is_float) {
    int64_t number = element_to_int(element, cell);
    return number ? 2 * (int)g_bit_storage(number < 0 ? -(uint64_t)number : (uint64_t)number) +
                        (number < 0)
                  : 0;
  }
  double number = element_to_double(element, cell);
  if (!isfinite(number) || number == 0)
    return number != 0 || signbit(number) ? 12 + (signbit(number) != 0) : 0;
  int exponent = 0;
  uint64_t digits = (uint64_t)ldexp(frexp(fabs(number), &exponent), DBL_MANT_DIG);
  return 2 * (DBL_MANT_DIG - __builtin_ctzll(digits) + abs(exponent - 1)) + (number < 0);
}
