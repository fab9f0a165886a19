// The meaning of the ops of arith, index and ub.
#ifndef MLIRSH_WORKER_PROVE_INTEGERS_H
#define MLIRSH_WORKER_PROVE_INTEGERS_H

#include "lib/worker/prove/encoder.h"

/// Encodes the present op, or refuses it.
bool integers_encode(Encoder *encoder);

/// What the op of this name gives without flags, such as arith.minsi.
Lane integers_apply(Encoder *encoder, const char *name, Lane left, Lane right);

typedef enum { ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP } Rounding;
Term integers_quotient(Term dividend, Term divisor, bool is_signed, Rounding rounding);

/// Whether an addition, a subtraction or a multiplication wraps.
Term integers_overflow(TermKind kind, Term left, Term right, bool is_signed);

#endif
