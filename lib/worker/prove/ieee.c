#include "lib/worker/prove/ieee.h"

enum { EXPONENT_BITS = 14, GUARD_BITS = 3 };

/// A finite magnitude: the significand, as an integer, times 2 to the exponent.
typedef struct {
  Term significand, exponent;
} Scaled;

static Term exponent_of(int number) {
  return term_constant(EXPONENT_BITS, number);
}

static Term plus(Term term, int number) {
  return term_binary(TERM_ADD, term, term_like(term, number));
}

static Term shifted(TermKind kind, Term term, int places) {
  return term_binary(kind, term, term_like(term, places));
}

static Term fit(Term term, int width) {
  return term_resize(term, width, false);
}

static Term bit_of(Term term, int position) {
  return fit(shifted(TERM_LSHR, term, position), 1);
}

static Term sign_of(Term number) {
  return bit_of(number, term_width(number) - 1);
}

static Term magnitude_of(Term number) {
  return fit(number, term_width(number) - 1);
}

static Term with_sign(Term sign, Term magnitude) {
  int width = term_width(magnitude) + 1;
  return term_or(shifted(TERM_SHL, fit(sign, width), width - 1), fit(magnitude, width));
}

static Term infinity(const Element *format) {
  return term_constant(format->bits - 1, element_largest(format) + 1);
}

static Term nan_if(const Element *format, Term condition, Term number) {
  Bits quiet = element_largest(format) + 1 + ((Bits)1 << (format->precision - 2));
  return term_choose(condition, term_constant(format->bits, quiet), number);
}

Term ieee_is_nan(const Element *format, Term number) {
  return term_binary(TERM_ULT, infinity(format), magnitude_of(number));
}

Term ieee_is_infinite(const Element *format, Term number) {
  return term_binary(TERM_EQ, infinity(format), magnitude_of(number));
}

Term ieee_is_zero(Term number) {
  return term_is(magnitude_of(number), 0);
}

Term ieee_canonical(const Element *format, Term number) {
  return nan_if(format, ieee_is_nan(format, number), number);
}

static Term rank_of(Term number) {
  Term magnitude = fit(magnitude_of(number), term_width(number));
  return term_choose(sign_of(number), term_not(magnitude), magnitude);
}

Term ieee_precedes(Term left, Term right) {
  return term_binary(TERM_SLT, rank_of(left), rank_of(right));
}

Term ieee_negate(Term number) {
  int width = term_width(number);
  return term_binary(TERM_XOR, number, term_constant(width, (Bits)1 << (width - 1)));
}

static Scaled unpack(const Element *format, Term magnitude) {
  int stored = format->precision - 1;
  Term biased = fit(shifted(TERM_LSHR, magnitude, stored), EXPONENT_BITS);
  Term is_subnormal = term_is(biased, 0);
  return (Scaled){
      .significand = with_sign(term_not(is_subnormal), fit(magnitude, stored)),
      .exponent = plus(term_choose(is_subnormal, exponent_of(1), biased), -format->bias - stored)};
}

/// Moves the first one of the significand to its top.
static Scaled normalize(Scaled number) {
  int width = term_width(number.significand);
  for (int step = 64; step; step /= 2) {
    if (step >= width)
      continue;
    Term has_room = term_is(shifted(TERM_LSHR, number.significand, width - step), 0);
    number.significand =
        term_choose(has_room, shifted(TERM_SHL, number.significand, step), number.significand);
    number.exponent = term_choose(has_room, plus(number.exponent, -step), number.exponent);
  }
  return number;
}

/// A difference of exponents as the places of a shift of `bits`, from none to all.
static Term places_in(Term bits, Term places) {
  int width = term_width(bits);
  places = term_choose(term_is_below(places, width), places, exponent_of(width));
  return fit(term_choose(term_is_below(places, 0), exponent_of(0), places), width);
}

/// The last bit of the result is set if any ones were shifted out.
static Term shift_right_sticky(Term bits, Term places) {
  places = places_in(bits, places);
  Term kept = term_binary(TERM_LSHR, bits, places);
  Term is_inexact = term_differs(term_binary(TERM_SHL, kept, places), bits);
  return term_or(kept, fit(is_inexact, term_width(bits)));
}

/// The magnitude in a format that stands for an exact one.
static Term round_to(const Element *format, Term sign, Scaled exact, RoundingMode mode) {
  int width = MAX(term_width(exact.significand), format->precision + 2);
  int dropped = width - format->precision, bits = format->bits - 1;
  Scaled number = normalize((Scaled){fit(exact.significand, width), exact.exponent});
  // One less than the stored exponent, since the hidden bit is added to it.
  Term field = plus(number.exponent, width - 2 + format->bias);
  Term significand =
      shift_right_sticky(number.significand, term_binary(TERM_SUB, exponent_of(0), field));
  Term half = bit_of(significand, dropped - 1);
  Term rest = term_not(term_is(fit(significand, dropped - 1), 0));
  Term outwards = mode == DOWNWARD      ? sign
                  : mode == UPWARD      ? term_not(sign)
                  : mode == TOWARD_ZERO ? NEVER
                                        : ALWAYS;
  Term up = mode == TIES_TO_EVEN ? term_and(half, term_or(rest, bit_of(significand, dropped)))
            : mode == TIES_AWAY  ? half
                                 : term_and(outwards, term_or(half, rest));
  Term high = fit(term_choose(term_is_below(field, 0), exponent_of(0), field), bits);
  Term low =
      term_binary(TERM_ADD, fit(shifted(TERM_LSHR, significand, dropped), bits), fit(up, bits));
  Term rounded = term_binary(TERM_ADD, shifted(TERM_SHL, high, format->precision - 1), low);
  Term limit = term_choose(outwards, infinity(format), plus(infinity(format), -1));
  return term_choose(term_is(exact.significand, 0), term_like(rounded, 0),
                     term_choose(term_is_below(field, 2L * format->bias), rounded, limit));
}

/// What an operation comes to, of which the first that applies counts.
typedef struct {
  Term is_nan, is_infinite;
  Term sign;
  Scaled exact;
  RoundingMode mode;
} Outcome;

static Term pack(const Element *format, Outcome outcome) {
  Term magnitude = term_choose(outcome.is_infinite, infinity(format),
                               round_to(format, outcome.sign, outcome.exact, outcome.mode));
  return nan_if(format, outcome.is_nan, with_sign(outcome.sign, magnitude));
}

static Term either_is_nan(const Element *format, Term left, Term right) {
  return term_or(ieee_is_nan(format, left), ieee_is_nan(format, right));
}

static bool is_number(const Element *format, Term term, double number) {
  return term == term_constant(format->bits, element_from_double(format, number));
}

static Term with_guard_bits(Term significand) {
  return shifted(TERM_SHL, fit(significand, term_width(significand) + GUARD_BITS + 1), GUARD_BITS);
}

/// Swapping the operands gives the same term, here and in a product.
Term ieee_add(const Element *format, Term left, Term right) {
  if (is_number(format, left, -0.0) || is_number(format, right, -0.0))
    return is_number(format, left, -0.0) ? right : left;
  Term a = magnitude_of(left), b = magnitude_of(right);
  Term is_less = term_binary(TERM_ULT, a, b), is_more = term_binary(TERM_ULT, b, a);
  Scaled large = unpack(format, term_choose(is_less, b, a));
  Scaled small = unpack(format, term_choose(is_less, a, b));
  Term first = with_guard_bits(large.significand);
  Term second = shift_right_sticky(with_guard_bits(small.significand),
                                   term_binary(TERM_SUB, large.exponent, small.exponent));
  Term subtracts = term_binary(TERM_XOR, sign_of(left), sign_of(right));
  Term a_is_infinite = ieee_is_infinite(format, left),
       b_is_infinite = ieee_is_infinite(format, right);
  Outcome sum = {
      .is_nan = term_or(either_is_nan(format, left, right),
                        term_and(subtracts, term_and(a_is_infinite, b_is_infinite))),
      .is_infinite = term_or(a_is_infinite, b_is_infinite),
      .sign = term_or(term_or(term_and(is_more, sign_of(left)), term_and(is_less, sign_of(right))),
                      term_and(sign_of(left), sign_of(right))),
      .exact = {.significand = term_choose(subtracts, term_binary(TERM_SUB, first, second),
                                           term_binary(TERM_ADD, first, second)),
                .exponent = plus(large.exponent, -GUARD_BITS)}};
  return pack(format, sum);
}

/// Two negations cancel in a product or a quotient, which the solver takes long to see.
static void cancel_negations(Term *left, Term *right) {
  Term a = ieee_negate(*left), b = ieee_negate(*right);
  if (a == term_node(*left).operands[0] && b == term_node(*right).operands[0]) {
    *left = a;
    *right = b;
  }
}

Term ieee_multiply(const Element *format, Term left, Term right) {
  cancel_negations(&left, &right);
  if (is_number(format, left, 1) || is_number(format, right, 1))
    return is_number(format, left, 1) ? right : left;
  Scaled a = unpack(format, magnitude_of(left)), b = unpack(format, magnitude_of(right));
  int width = 2 * format->precision;
  Term is_infinite = term_or(ieee_is_infinite(format, left), ieee_is_infinite(format, right));
  Outcome product = {
      .is_nan = term_or(either_is_nan(format, left, right),
                        term_and(is_infinite, term_or(ieee_is_zero(left), ieee_is_zero(right)))),
      .is_infinite = is_infinite,
      .sign = term_binary(TERM_XOR, sign_of(left), sign_of(right)),
      .exact = {.significand =
                    term_binary(TERM_MUL, fit(a.significand, width), fit(b.significand, width)),
                .exponent = term_binary(TERM_ADD, a.exponent, b.exponent)}};
  return pack(format, product);
}

Term ieee_divide(const Element *format, Term left, Term right) {
  cancel_negations(&left, &right);
  if (is_number(format, right, 1))
    return left;
  Scaled a = normalize(unpack(format, magnitude_of(left)));
  Scaled b = normalize(unpack(format, magnitude_of(right)));
  int extra = format->precision + GUARD_BITS, width = format->precision + extra;
  Term dividend = shifted(TERM_SHL, fit(a.significand, width), extra);
  Term divisor = fit(b.significand, width);
  Term is_inexact = term_not(term_is(term_binary(TERM_UREM, dividend, divisor), 0));
  Term digits = term_or(fit(term_binary(TERM_UDIV, dividend, divisor), extra + 1),
                        fit(is_inexact, extra + 1));
  Term is_infinite = term_or(ieee_is_infinite(format, left), ieee_is_zero(right));
  Term is_zero = term_or(ieee_is_zero(left), ieee_is_infinite(format, right));
  Outcome quotient = {
      .is_nan = term_or(either_is_nan(format, left, right), term_and(is_infinite, is_zero)),
      .is_infinite = is_infinite,
      .sign = term_binary(TERM_XOR, sign_of(left), sign_of(right)),
      .exact = {.significand = term_choose(is_zero, term_like(digits, 0), digits),
                .exponent = plus(term_binary(TERM_SUB, a.exponent, b.exponent), -extra)}};
  return pack(format, quotient);
}

Term ieee_convert(const Element *from, const Element *to, Term number, RoundingMode mode) {
  if (mlirTypeEqual(from->type, to->type))
    return number;
  return pack(to, (Outcome){.is_nan = ieee_is_nan(from, number),
                            .is_infinite = ieee_is_infinite(from, number),
                            .sign = sign_of(number),
                            .exact = unpack(from, magnitude_of(number)),
                            .mode = mode});
}

static Term negated_if(Term condition, Term integer) {
  return term_choose(condition, term_binary(TERM_SUB, term_like(integer, 0), integer), integer);
}

Term ieee_from_integer(const Element *format, Term integer, bool is_signed) {
  Term sign = is_signed ? sign_of(integer) : NEVER;
  Scaled exact = {.significand = negated_if(sign, integer), .exponent = exponent_of(0)};
  return with_sign(sign, round_to(format, sign, exact, TIES_TO_EVEN));
}

Term ieee_to_integer(const Element *format, Term number, int width, bool is_signed, Term *fits) {
  Scaled exact = unpack(format, magnitude_of(number));
  Term whole = fit(exact.significand, format->precision + width + 1);
  whole = term_binary(TERM_SHL, whole, places_in(whole, exact.exponent));
  whole = term_binary(TERM_LSHR, whole,
                      places_in(whole, term_binary(TERM_SUB, exponent_of(0), exact.exponent)));
  whole = negated_if(sign_of(number), whole);
  Term is_finite = term_binary(TERM_ULT, magnitude_of(number), infinity(format));
  *fits = term_and(term_and(is_finite, term_is_below(exact.exponent, width)),
                   term_not(term_exceeds(whole, width, is_signed)));
  return fit(whole, width);
}
