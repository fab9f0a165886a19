#include "lib/worker/prove/floats.h"

#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/prove/ieee.h"

/// One lane of an op has about as many terms as so many ops on integers.
enum { LANE_WORK = 50 };

typedef enum {
  ADD,
  SUBTRACT,
  MULTIPLY,
  DIVIDE,
  REMAINDER,
  NEGATE,
  EXTREME,
  COMPARE,
  CONVERT,
  FROM_INTEGER,
  TO_INTEGER,
  BITCAST,
} Action;

typedef struct {
  const char *name;
  Action action;
  bool is_signed, is_maximum, skips_nan;
} Meaning;

static const Meaning meanings[] = {
    {"arith.addf", ADD},
    {"arith.subf", SUBTRACT},
    {"arith.mulf", MULTIPLY},
    {"arith.divf", DIVIDE},
    {"arith.remf", REMAINDER},
    {"arith.negf", NEGATE},
    {"arith.minimumf", EXTREME},
    {"arith.maximumf", EXTREME, .is_maximum = true},
    {"arith.minnumf", EXTREME, .skips_nan = true},
    {"arith.maxnumf", EXTREME, .is_maximum = true, .skips_nan = true},
    {"arith.cmpf", COMPARE},
    {"arith.extf", CONVERT},
    {"arith.truncf", CONVERT},
    {"arith.uitofp", FROM_INTEGER},
    {"arith.sitofp", FROM_INTEGER, .is_signed = true},
    {"arith.fptoui", TO_INTEGER},
    {"arith.fptosi", TO_INTEGER, .is_signed = true},
    {"arith.bitcast", BITCAST},
};

/// The relations for which each predicate of cmpf holds, in the order of arith's numbers for them.
/// A question mark is for a NaN.
static const char *const predicates[] = {"",   "=",  ">",   ">=", "<",   "<=",  "<>", "<=>",
                                         "?=", "?>", "?>=", "?<", "?<=", "?<>", "?",  "?<=>"};

/// What an op's attributes and types add to its name.
typedef struct {
  Element from, to;
  bool nnan, ninf;
  bool is_loose; // It has a flag that allows other results.
  int predicate;
  RoundingMode mode;
} Details;

static const Meaning *meaning_of(MlirOperation op) {
  for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
    if (strcmp(meanings[i].name, op_name(op)) == 0)
      return &meanings[i];
  return NULL;
}

bool floats_know(MlirOperation op) {
  return meaning_of(op);
}

static bool find_element(Element *element, MlirType type) {
  return element_init(element, mlirTypeIsAShaped(type) ? mlirShapedTypeGetElementType(type) : type);
}

Lanes floats_canonical(MlirType type, Lanes lanes) {
  Element format;
  if (!find_element(&format, type) || !format.is_float)
    return lanes;
  lanes.at = g_memdup2(lanes.at, lanes.count * sizeof *lanes.at);
  EACH_ITEM (lane, lanes)
    lane->value = ieee_canonical(&format, lane->value);
  return lanes;
}

/// Where the op may give other results too, poison stands for them all.
static Lane open_if(const Encoder *encoder, Lane lane, Term condition) {
  return encoder->is_reference ? lane
                               : lane_poison_if(encoder, lane, condition, "has several results");
}

static Term compare(const Details *details, Term a, Term b) {
  const char *relations = predicates[details->predicate];
  Term is_equal = term_or(term_binary(TERM_EQ, a, b), term_and(ieee_is_zero(a), ieee_is_zero(b)));
  Term holds[] = {NEVER, ALWAYS};
  Term if_unequal = term_choose(ieee_precedes(a, b), holds[strchr(relations, '<') != NULL],
                                holds[strchr(relations, '>') != NULL]);
  return term_choose(term_or(ieee_is_nan(&details->from, a), ieee_is_nan(&details->from, b)),
                     holds[strchr(relations, '?') != NULL],
                     term_choose(is_equal, holds[strchr(relations, '=') != NULL], if_unequal));
}

static Term extreme(Encoder *encoder, const Meaning *meaning, const Element *format, Term a,
                    Term b) {
  Term is_ordered = ieee_precedes(a, b);
  if (meaning->skips_nan) // Of two zeros it may give either.
    is_ordered = term_binary(
        TERM_XOR, is_ordered,
        term_and(term_and(ieee_is_zero(a), ieee_is_zero(b)), encoder_free_choice(encoder)));
  Term value = meaning->is_maximum ? term_choose(is_ordered, b, a) : term_choose(is_ordered, a, b);
  value = term_choose(ieee_is_nan(format, b), meaning->skips_nan ? a : b, value);
  return term_choose(ieee_is_nan(format, a), meaning->skips_nan ? b : a, value);
}

static Term constant_remainder(Encoder *encoder, const Element *format, Term a, Term b) {
  TermNode left = term_node(a), right = term_node(b);
  if (left.kind != TERM_CONSTANT || right.kind != TERM_CONSTANT)
    encoder_refuse(encoder, "the solver knows arith.remf only of constants");
  double rest =
      fmod(element_to_double(format, left.number), element_to_double(format, right.number));
  return term_constant(format->bits, element_from_double(format, rest));
}

/// `is_defined` is left alone unless the op can give poison by itself.
static Term compute(Encoder *encoder, const Meaning *meaning, const Details *details, Term a,
                    Term b, Term *is_defined) {
  const Element *from = &details->from, *to = &details->to;
  switch (meaning->action) {
  case ADD:
    return ieee_add(from, a, b);
  case SUBTRACT:
    return ieee_add(from, a, ieee_negate(b));
  case MULTIPLY:
    return ieee_multiply(from, a, b);
  case DIVIDE:
    return ieee_divide(from, a, b);
  case REMAINDER:
    return constant_remainder(encoder, from, a, b);
  case NEGATE:
    return ieee_negate(a);
  case EXTREME:
    return extreme(encoder, meaning, from, a, b);
  case COMPARE:
    return compare(details, a, b);
  case CONVERT:
    return ieee_convert(from, to, a, details->mode);
  case FROM_INTEGER:
    return ieee_from_integer(to, a, meaning->is_signed);
  case TO_INTEGER:
    return ieee_to_integer(from, a, to->bits, meaning->is_signed, is_defined);
  default:
    return a;
  }
}

static Term breaks_flags(const Details *details, const Element *format, Term number) {
  if (!format->is_float)
    return NEVER;
  return term_or(details->nnan ? ieee_is_nan(format, number) : NEVER,
                 details->ninf ? ieee_is_infinite(format, number) : NEVER);
}

static Lane apply(Encoder *encoder, const Meaning *meaning, const Details *details, Lane left,
                  Lane right) {
  Term a = left.value, b = right.value, is_defined = ALWAYS;
  Lane result = lane_from(compute(encoder, meaning, details, a, b, &is_defined), left, right);
  result = lane_poison_if(encoder, result, term_not(is_defined), "is out of range");
  Term broken =
      term_or(breaks_flags(details, &details->from, a), breaks_flags(details, &details->from, b));
  broken = term_or(broken, breaks_flags(details, &details->to, result.value));
  result = lane_poison_if(encoder, result, broken, "meets a number that its flags rule out");
  if (meaning->action == BITCAST && details->from.is_float) // The bits of a NaN are not fixed.
    return open_if(encoder, result, ieee_is_nan(&details->from, a));
  return open_if(encoder, result, details->is_loose ? ALWAYS : NEVER);
}

/// A conversion of a number that was converted exactly is one conversion, which spares the solver
/// a hard question. This gives its results new values if it is so.
static void join_conversions(Encoder *encoder, const Details *details, Lanes result) {
  MlirValue operand = mlirOperationGetOperand(encoder->op, 0);
  if (!mlirValueIsAOpResult(operand))
    return;
  MlirOperation earlier = mlirOpResultGetOwner(operand);
  const Meaning *meaning = meaning_of(earlier);
  Element origin;
  if (!meaning || !find_element(&origin, mlirValueGetType(mlirOperationGetOperand(earlier, 0))))
    return;
  bool was_widened = meaning->action == CONVERT && origin.bias <= details->from.bias &&
                     origin.precision <= details->from.precision;
  bool was_integer = meaning->action == FROM_INTEGER && origin.bits <= details->from.precision &&
                     origin.bits <= details->from.bias && details->mode == TIES_TO_EVEN;
  for (int i = 0; i < result.count && (was_widened || was_integer); i++) {
    Term first = encoder_operand(encoder, earlier, 0).at[i].value;
    result.at[i].value = was_widened ? ieee_convert(&origin, &details->to, first, details->mode)
                                     : ieee_from_integer(&details->to, first, meaning->is_signed);
  }
}

static int number_of(MlirOperation op, const char *name) {
  MlirAttribute attribute = op_attribute(op, name);
  return mlirAttributeIsNull(attribute) ? 0 : (int)mlirIntegerAttrGetValueInt(attribute);
}

bool floats_encode(Encoder *encoder) {
  MlirOperation op = encoder->op;
  const Meaning *meaning = meaning_of(op);
  Details details = {.predicate = number_of(op, "predicate"),
                     .mode = number_of(op, "roundingmode")};
  if (!find_element(&details.from, mlirValueGetType(mlirOperationGetOperand(op, 0))) ||
      !find_element(&details.to, mlirValueGetType(mlirOperationGetResult(op, 0))) ||
      (details.mode != TIES_TO_EVEN && meaning->action != CONVERT))
    return encoder_refuse_op(encoder);
  g_autofree char *text = op_enum(op, "fastmath");
  g_auto(GStrv) flags = g_strsplit(text, ",", -1);
  for (char **flag = flags; *flag; flag++) {
    bool is_fast = strcmp(g_strstrip(*flag), "fast") == 0;
    details.nnan |= is_fast || strcmp(*flag, "nnan") == 0;
    details.ninf |= is_fast || strcmp(*flag, "ninf") == 0;
    details.is_loose |= !g_strv_contains(STRINGS("none", "nnan", "ninf"), *flag);
  }
  Lanes left = encoder_operand(encoder, op, 0);
  Lanes right = encoder_operand(encoder, op, (int)mlirOperationGetNumOperands(op) - 1);
  if (!encoder_spend(encoder, meaning->action == BITCAST ? 0 : left.count * LANE_WORK))
    return false;
  Lanes result = encoder_result(encoder, 0);
  for (int i = 0; i < result.count; i++)
    result.at[i] = apply(encoder, meaning, &details, left.at[i], right.at[i]);
  if (meaning->action == CONVERT)
    join_conversions(encoder, &details, result);
  return !encoder->obstacle;
}
