// IEEE 754 arithmetic on the bits of floats, as terms. So constants fold, and the same arithmetic
// gives the same term, with no solver. A format is the Element of a float that has infinities.
#ifndef MLIRSH_WORKER_PROVE_IEEE_H
#define MLIRSH_WORKER_PROVE_IEEE_H

#include "lib/worker/prove/terms.h"
#include "lib/worker/values/element.h"

/// In the order of arith's numbers for them.
typedef enum { TIES_TO_EVEN, DOWNWARD, UPWARD, TOWARD_ZERO, TIES_AWAY } RoundingMode;

Term ieee_is_nan(const Element *format, Term number);
Term ieee_is_infinite(const Element *format, Term number);
Term ieee_is_zero(Term number);
/// The same number, where all NaNs have the same bits.
Term ieee_canonical(const Element *format, Term number);
/// For numbers that are not NaNs. It puts -0 before +0.
Term ieee_precedes(Term left, Term right);

Term ieee_negate(Term number);
Term ieee_add(const Element *format, Term left, Term right);
Term ieee_multiply(const Element *format, Term left, Term right);
Term ieee_divide(const Element *format, Term left, Term right);

Term ieee_convert(const Element *from, const Element *to, Term number, RoundingMode mode);
Term ieee_from_integer(const Element *format, Term integer, bool is_signed);
/// Rounds towards zero. The result means nothing where `fits` is false.
Term ieee_to_integer(const Element *format, Term number, int width, bool is_signed, Term *fits);

#endif
