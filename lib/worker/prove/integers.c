#include "lib/worker/prove/integers.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

typedef enum {
  BITWISE,
  ARITHMETIC,
  SHIFT,
  DIVISION,
  MINIMUM,
  MAXIMUM,
  COMPARISON,
  CAST,
  WIDE_SUM,
  WIDE_PRODUCT,
  SELECTION,
} Family;

typedef struct {
  const char *names[2];
  Family family;
  TermKind kind;
  bool is_signed;
  Rounding rounding;
} Meaning;

// clang-format off
static const Meaning meanings[] = {
    {{"arith.addi", "index.add"},             ARITHMETIC, TERM_ADD},
    {{"arith.subi", "index.sub"},             ARITHMETIC, TERM_SUB},
    {{"arith.muli", "index.mul"},             ARITHMETIC, TERM_MUL},
    {{"arith.andi", "index.and"},             BITWISE,    TERM_AND},
    {{"arith.ori", "index.or"},               BITWISE,    TERM_OR},
    {{"arith.xori", "index.xor"},             BITWISE,    TERM_XOR},
    {{"arith.shli", "index.shl"},             SHIFT,      TERM_SHL},
    {{"arith.shrui", "index.shru"},           SHIFT,      TERM_LSHR},
    {{"arith.shrsi", "index.shrs"},           SHIFT,      TERM_ASHR},
    {{"arith.divui", "index.divu"},           DIVISION,   TERM_UDIV},
    {{"arith.ceildivui", "index.ceildivu"},   DIVISION,   TERM_UDIV, .rounding = ROUND_UP},
    {{"arith.remui", "index.remu"},           DIVISION,   TERM_UREM},
    {{"arith.divsi", "index.divs"},           DIVISION,   TERM_SDIV, .is_signed = true},
    {{"arith.ceildivsi", "index.ceildivs"},   DIVISION,   TERM_SDIV, .is_signed = true, .rounding = ROUND_UP},
    {{"arith.floordivsi", "index.floordivs"}, DIVISION,   TERM_SDIV, .is_signed = true, .rounding = ROUND_DOWN},
    {{"arith.remsi", "index.rems"},           DIVISION,   TERM_SREM, .is_signed = true},
    {{"arith.minui", "index.minu"},           MINIMUM,    TERM_ULT},
    {{"arith.minsi", "index.mins"},           MINIMUM,    TERM_SLT},
    {{"arith.maxui", "index.maxu"},           MAXIMUM,    TERM_ULT},
    {{"arith.maxsi", "index.maxs"},           MAXIMUM,    TERM_SLT},
    {{"arith.cmpi", "index.cmp"},             COMPARISON},
    {{"arith.trunci"},                        CAST},
    {{"arith.extui"},                         CAST},
    {{"arith.extsi"},                         CAST,       .is_signed = true},
    {{"arith.index_castui", "index.castu"},   CAST},
    {{"arith.index_cast", "index.casts"},     CAST,       .is_signed = true},
    {{"arith.addui_extended"},                WIDE_SUM},
    {{"arith.mului_extended"},                WIDE_PRODUCT},
    {{"arith.mulsi_extended"},                WIDE_PRODUCT, .is_signed = true},
    {{"arith.select"},                        SELECTION},
};
// clang-format on

/// In the order of arith's numbers for them.
static const struct {
  const char *name;
  TermKind kind;
  bool swaps, negates;
} predicates[] = {
    {"eq", TERM_EQ},
    {"ne", TERM_EQ, .negates = true},
    {"slt", TERM_SLT},
    {"sle", TERM_SLT, .swaps = true, .negates = true},
    {"sgt", TERM_SLT, .swaps = true},
    {"sge", TERM_SLT, .negates = true},
    {"ult", TERM_ULT},
    {"ule", TERM_ULT, .swaps = true, .negates = true},
    {"ugt", TERM_ULT, .swaps = true},
    {"uge", TERM_ULT, .negates = true},
};

/// What an op's attributes and types add to its name.
typedef struct {
  bool nsw, nuw, exact;
  int predicate;
  int width; // Of its first result.
} Details;

static const char NSW[] = "overflows, though it is nsw", NUW[] = "overflows, though it is nuw",
                  INEXACT[] = "has a remainder, though it is exact";

static const Meaning *meaning_of(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
    if (strcmp(meanings[i].names[0], name) == 0 || g_strcmp0(meanings[i].names[1], name) == 0)
      return &meanings[i];
  return NULL;
}

static Term widened(TermKind kind, Term left, Term right, int width, bool is_signed) {
  return term_binary(kind, term_resize(left, width, is_signed),
                     term_resize(right, width, is_signed));
}

Term integers_overflow(TermKind kind, Term left, Term right, bool is_signed) {
  int width = term_width(left);
  int room = kind == TERM_MUL ? 2 * width : width + 1;
  if (is_signed && kind == TERM_MUL)
    room = MAX(term_node(left).needed + term_node(right).needed, width);
  return term_exceeds(widened(kind, left, right, room, is_signed), width, is_signed);
}

Term integers_quotient(Term dividend, Term divisor, bool is_signed, Rounding rounding) {
  Term quotient = term_binary(is_signed ? TERM_SDIV : TERM_UDIV, dividend, divisor);
  if (rounding == ROUND_TO_ZERO)
    return quotient;
  Term is_whole = term_is(term_binary(is_signed ? TERM_SREM : TERM_UREM, dividend, divisor), 0);
  Term is_negative =
      is_signed ? term_differs(term_is_below(dividend, 0), term_is_below(divisor, 0)) : NEVER;
  Term stays = term_or(is_whole, rounding == ROUND_UP ? is_negative : term_not(is_negative));
  Term next = term_binary(TERM_ADD, quotient, term_like(quotient, rounding == ROUND_UP ? 1 : -1));
  return term_choose(stays, quotient, next);
}

/// A product over one of its factors is the other, unless it wraps. The solver cannot see that.
static Term cancel_factor(Term quotient, Term dividend, Term divisor, bool is_signed) {
  TermNode product = term_node(dividend);
  Term first = product.operands[0], second = product.operands[1];
  if (product.kind != TERM_MUL || (first != divisor && second != divisor))
    return quotient;
  Term fails = term_or(term_is(divisor, 0), integers_overflow(TERM_MUL, first, second, is_signed));
  return term_choose(fails, quotient, first == divisor ? second : first);
}

static Lane divide(Encoder *encoder, const Meaning *meaning, Details details, Lane left,
                   Lane right) {
  Term a = left.value, b = right.value;
  encoder_undefined_if(encoder, right.poison, "divides by poison");
  encoder_undefined_if(encoder, term_is(b, 0), "divides by zero");
  if (meaning->is_signed) {
    Term smallest = term_constant(details.width, (Bits)1 << (details.width - 1));
    Term overflows =
        term_and(term_is(b, -1), term_or(left.poison, term_binary(TERM_EQ, a, smallest)));
    encoder_undefined_if(encoder, overflows, "divides the smallest integer by -1");
    // The definitions leave out a remainder and poison here, but a processor traps.
    encoder_disputed_if(encoder,
                        meaning->kind == TERM_SREM ? overflows : term_and(overflows, left.poison));
  }
  bool is_remainder = meaning->kind == TERM_SREM || meaning->kind == TERM_UREM;
  Lane result =
      lane_from(is_remainder ? term_binary(meaning->kind, a, b)
                             : integers_quotient(a, b, meaning->is_signed, meaning->rounding),
                left, right);
  if (!is_remainder)
    result.value = cancel_factor(result.value, a, b, meaning->is_signed);
  if (!details.exact)
    return result;
  Term remainder = term_binary(meaning->is_signed ? TERM_SREM : TERM_UREM, a, b);
  return lane_poison_if(encoder, result, term_not(term_is(remainder, 0)), INEXACT);
}

static Lane shift(const Encoder *encoder, TermKind kind, Details details, Lane left, Lane right) {
  Term a = left.value, b = right.value, value = term_binary(kind, a, b);
  Lane result = lane_poison_if(encoder, lane_from(value, left, right),
                               term_binary(TERM_ULT, term_like(b, details.width - 1), b),
                               "shifts by the width of its type or more");
  if (details.nsw)
    result =
        lane_poison_if(encoder, result, term_differs(term_binary(TERM_ASHR, value, b), a), NSW);
  if (details.nuw)
    result =
        lane_poison_if(encoder, result, term_differs(term_binary(TERM_LSHR, value, b), a), NUW);
  if (details.exact)
    result =
        lane_poison_if(encoder, result, term_differs(term_binary(TERM_SHL, value, b), a), INEXACT);
  return result;
}

static Term compare(int predicate, Term left, Term right) {
  bool swaps = predicates[predicate].swaps;
  Term holds = term_binary(predicates[predicate].kind, swaps ? right : left, swaps ? left : right);
  return predicates[predicate].negates ? term_not(holds) : holds;
}

/// One lane of the first result. An op of one operand has it on both sides.
static Lane apply(Encoder *encoder, const Meaning *meaning, Details details, Lane left,
                  Lane right) {
  Term a = left.value, b = right.value;
  TermKind kind = meaning->kind;
  switch (meaning->family) {
  case SHIFT:
    return shift(encoder, kind, details, left, right);
  case DIVISION:
    return divide(encoder, meaning, details, left, right);
  case MINIMUM:
    return lane_from(term_choose(term_binary(kind, a, b), a, b), left, right);
  case MAXIMUM:
    return lane_from(term_choose(term_binary(kind, a, b), b, a), left, right);
  case COMPARISON:
    return lane_from(compare(details.predicate, a, b), left, right);
  case WIDE_SUM:
  case WIDE_PRODUCT:
    return lane_from(term_binary(meaning->family == WIDE_SUM ? TERM_ADD : TERM_MUL, a, b), left,
                     right);
  default:
    break;
  }
  bool is_cast = meaning->family == CAST;
  Lane result = lane_from(is_cast ? term_resize(a, details.width, meaning->is_signed)
                                  : term_binary(kind, a, b),
                          left, right);
  for (int is_signed = 1; is_signed >= 0; is_signed--)
    if (is_signed ? details.nsw : details.nuw)
      result = lane_poison_if(encoder, result,
                              is_cast ? term_exceeds(a, details.width, is_signed)
                                      : integers_overflow(kind, a, b, is_signed),
                              is_signed ? NSW : NUW);
  return result;
}

static Term second_result(const Meaning *meaning, Term left, Term right) {
  if (meaning->family == WIDE_SUM)
    return integers_overflow(TERM_ADD, left, right, false);
  int width = term_width(left);
  Term product = widened(TERM_MUL, left, right, 2 * width, meaning->is_signed);
  return term_resize(term_binary(TERM_LSHR, product, term_like(product, width)), width, false);
}

Lane integers_apply(Encoder *encoder, const char *name, Lane left, Lane right) {
  return apply(encoder, meaning_of(name), (Details){.width = term_width(left.value)}, left, right);
}

static int predicate_of(MlirOperation op) {
  if (strcmp(op_name(op), "arith.cmpi") == 0)
    return (int)mlirIntegerAttrGetValueInt(op_attribute(op, "predicate"));
  g_autofree char *text = op_enum(op, "pred");
  int predicate = G_N_ELEMENTS(predicates) - 1;
  while (predicate >= 0 && !g_str_has_suffix(text, predicates[predicate].name))
    predicate--;
  return predicate;
}

static void encode_selection(Encoder *encoder) {
  Lanes tests = encoder_operand(encoder, encoder->op, 0), result = encoder_result(encoder, 0);
  for (int i = 0; i < result.count; i++) {
    Lane test = tests.at[i % tests.count];
    Lane chosen = lane_choose(test.value, encoder_operand(encoder, encoder->op, 1).at[i],
                              encoder_operand(encoder, encoder->op, 2).at[i]);
    result.at[i] = lane_from(chosen.value, test, chosen);
  }
}

static bool encode_constant(Encoder *encoder) {
  MlirAttribute value = op_attribute(encoder->op, "value");
  if (mlirAttributeIsAFloat(value)) // As a double, it could lose the bits of a NaN.
    value = mlirDenseElementsAttrSplatGet(
        mlirRankedTensorTypeGet(0, NULL, mlirAttributeGetType(value), mlirAttributeGetNull()),
        value);
  bool is_scalar = mlirAttributeIsAInteger(value);
  bool is_dense = mlirAttributeIsADenseIntElements(value) || mlirAttributeIsADenseFPElements(value);
  if (!is_scalar && (!is_dense || (type_is_sampled(mlirAttributeGetType(value)) &&
                                   !mlirDenseElementsAttrIsSplat(value))))
    return encoder_refuse(encoder, "the solver does not know this kind of constant");
  int width = encoder_result_width(encoder, 0);
  Lanes result = encoder_result(encoder, 0);
  for (int i = 0; i < result.count; i++)
    result.at[i] = lane_of(is_scalar ? term_constant(width, mlirIntegerAttrGetValueInt(value))
                                     : dense_term(value, width, i));
  return true;
}

static bool encode_without_operands(Encoder *encoder) {
  const char *name = op_name(encoder->op);
  if (g_strv_contains(STRINGS("arith.constant", "index.constant", "index.bool.constant"), name))
    return encode_constant(encoder);
  if (strcmp(name, "index.sizeof") == 0) {
    int width = encoder_result_width(encoder, 0);
    encoder_result(encoder, 0).at[0] = lane_of(term_constant(width, width));
    return true;
  }
  if (strcmp(name, "ub.poison") != 0)
    return encoder_refuse_op(encoder);
  encoder_result(encoder, 0);
  return true;
}

bool integers_encode(Encoder *encoder) {
  MlirOperation op = encoder->op;
  const Meaning *meaning = meaning_of(op_name(op));
  if (!meaning)
    return encode_without_operands(encoder);
  if (meaning->family == SELECTION) {
    encode_selection(encoder);
    return true;
  }
  g_autofree char *flags = op_enum(op, "overflowFlags");
  Details details = {.nsw = strstr(flags, "nsw"),
                     .nuw = strstr(flags, "nuw"),
                     .exact = !mlirAttributeIsNull(op_attribute(op, "isExact")),
                     .predicate = meaning->family == COMPARISON ? predicate_of(op) : 0,
                     .width = encoder_result_width(encoder, 0)};
  bool is_empty = type_is_i0(mlirValueGetType(mlirOperationGetResult(op, 0)));
  if (details.predicate < 0 || (is_empty && (details.nsw || details.nuw)))
    return encoder_refuse_op(encoder);
  Lanes left = encoder_operand(encoder, op, 0);
  Lanes right = meaning->family == CAST ? left : encoder_operand(encoder, op, 1);
  Lanes first = encoder_result(encoder, 0);
  Lanes second = mlirOperationGetNumResults(op) > 1 ? encoder_result(encoder, 1) : (Lanes){0};
  for (int i = 0; i < first.count; i++)
    first.at[i] = apply(encoder, meaning, details, left.at[i], right.at[i]);
  if (is_empty)
    first.at[0].value = NEVER;
  for (int i = 0; i < second.count; i++)
    second.at[i] = lane_from(second_result(meaning, left.at[i].value, right.at[i].value),
                             left.at[i], right.at[i]);
  return true;
}
