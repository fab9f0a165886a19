// Expressions over bit-vectors. A job has one table of them, in which equal ones are the same one.
// A condition is a term of one bit.
#ifndef MLIRSH_WORKER_PROVE_TERMS_H
#define MLIRSH_WORKER_PROVE_TERMS_H

#include "lib/support/text.h"

/// Enough for the product of two of the widest integers.
typedef unsigned __int128 Bits;

/// These mean what they do in SMT-LIB, so each has a result for all operands.
typedef enum {
  TERM_CONSTANT,
  TERM_VARIABLE,
  TERM_ADD,
  TERM_MUL,
  TERM_AND,
  TERM_OR,
  TERM_XOR,
  TERM_EQ, ///< The last of those that commute.
  TERM_ULT,
  TERM_SLT,
  TERM_SUB,
  TERM_UDIV,
  TERM_SDIV,
  TERM_UREM,
  TERM_SREM,
  TERM_SHL,
  TERM_LSHR,
  TERM_ASHR,
  TERM_ZEXT,
  TERM_SEXT,
  TERM_TRUNC,
  TERM_CHOOSE,
} TermKind;

/// A place in the table, which is after those of the term's operands. 0 is no term.
typedef int Term;
enum { NEVER = 1, ALWAYS = 2 };

typedef struct {
  Bits number; ///< Of a constant or a variable.
  TermKind kind;
  int width;
  Term operands[3];
  int needed; ///< As a signed number, it always fits in so many bits.
} TermNode;

/// Starts an empty table.
void terms_reset(void);
int terms_count(void);
TermNode term_node(Term term);
GBytes *terms_copy(void);
/// Makes the terms of a table anew in the present one, and fills `made` with them. Where `made`
/// already has a term, that takes the place of the old one.
void terms_rebuild(Span table, Term *made);
/// What `term` comes to wherever `condition` is false.
Term term_unless(Term condition, Term term);
/// Gives `values` that of each term, from those of the variables by their numbers.
void terms_evaluate(const uint64_t *variables, Bits *values);

Term term_constant(int width, Bits number);
Term term_variable(int width, int number);
Term term_binary(TermKind kind, Term left, Term right);
Term term_choose(Term condition, Term then, Term otherwise);
/// Truncates or extends.
Term term_resize(Term term, int width, bool is_signed);
/// False unless it is a constant.
bool term_to_int(Term term, int64_t *number);

static inline int term_width(Term term) {
  return term_node(term).width;
}
/// A constant of the same width.
static inline Term term_like(Term term, int64_t number) {
  return term_constant(term_width(term), (Bits)number);
}
static inline Term term_not(Term term) {
  return term_binary(TERM_XOR, term, term_like(term, -1));
}
static inline Term term_and(Term left, Term right) {
  return term_binary(TERM_AND, left, right);
}
static inline Term term_or(Term left, Term right) {
  return term_binary(TERM_OR, left, right);
}
static inline Term term_is(Term term, int64_t number) {
  return term_binary(TERM_EQ, term, term_like(term, number));
}
static inline Term term_differs(Term left, Term right) {
  return term_not(term_binary(TERM_EQ, left, right));
}
static inline Term term_is_below(Term term, int64_t number) {
  return term_binary(TERM_SLT, term, term_like(term, number));
}
/// Whether cutting it to so many bits would change it.
static inline Term term_exceeds(Term term, int width, bool is_signed) {
  if (is_signed && term_node(term).needed <= width)
    return NEVER;
  Term cut = term_resize(term, width, is_signed);
  return term_differs(term, term_resize(cut, term_width(term), is_signed));
}

#endif
