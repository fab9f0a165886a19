#include "lib/worker/prove/encoder.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/values/element.h"

enum { MOST_LANES = 256, MOST_WORK = 20000, MOST_CHOICES = 64 };

bool encoder_refuse(Encoder *encoder, const char *format, ...) {
  FORMATTED(reason, format);
  encoder->obstacle = encoder->obstacle ?: g_intern_string(reason);
  return false;
}

bool encoder_refuse_op(Encoder *encoder) {
  return encoder_refuse(encoder, "the solver does not know %s", op_name(encoder->op));
}

bool encoder_spend(Encoder *encoder, int work) {
  encoder->work += work;
  return (encoder->work <= MOST_WORK && terms_count() <= 10 * MOST_WORK) ||
         encoder_refuse(encoder, "it is too large for the solver");
}

Term encoder_free_choice(Encoder *encoder) {
  if (encoder->choices == MOST_CHOICES)
    encoder_refuse(encoder, "it is too large for the solver");
  Term all = term_variable(MOST_CHOICES, encoder->variables);
  return term_resize(term_binary(TERM_LSHR, all, term_like(all, encoder->choices++)), 1, false);
}

bool type_is_i0(MlirType type) {
  return mlirTypeIsAInteger(type) && mlirIntegerTypeGetWidth(type) == 0;
}

static bool is_plainly_shaped(MlirType type) {
  return mlirTypeIsAVector(type) ||
         (mlirTypeIsARankedTensor(type) && mlirShapedTypeHasStaticShape(type) &&
          mlirAttributeIsNull(mlirRankedTensorTypeGetEncoding(type)));
}

/// At most one more than MOST_LANES.
static int lanes_of(MlirType type) {
  int64_t lanes = 1;
  for (int i = 0; is_plainly_shaped(type) && i < mlirShapedTypeGetRank(type); i++)
    lanes = MIN(lanes * MIN(mlirShapedTypeGetDimSize(type, i), MOST_LANES + 1), MOST_LANES + 1);
  return (int)lanes;
}

bool type_is_sampled(MlirType type) {
  return lanes_of(type) > MOST_LANES || (mlirTypeIsAVector(type) && mlirVectorTypeIsScalable(type));
}

bool encoder_measure(Encoder *encoder, MlirType type, int *width, int *count) {
  if (type_is_i0(type)) {
    encoder->disputed = ALWAYS; // `exec` could not show a difference.
    *width = *count = 1;
    return true;
  }
  bool is_shaped = is_plainly_shaped(type);
  int lanes = type_is_sampled(type) ? 1 : lanes_of(type);
  Element element;
  if (!element_init(&element, is_shaped ? mlirShapedTypeGetElementType(type) : type) ||
      (element.is_float && !element.has_infinity) || lanes < 1) {
    g_autofree char *text = type_text(type);
    return encoder_refuse(encoder, "the solver does not know the type %s", text);
  }
  if (element.is_float || type_is_sampled(type))
    encoder->disputed = ALWAYS;
  *width = element.bits;
  *count = lanes;
  return true;
}

int encoder_result_width(Encoder *encoder, int position) {
  int width = 0, count = 0;
  encoder_measure(encoder, mlirValueGetType(mlirOperationGetResult(encoder->op, position)), &width,
                  &count);
  return width;
}

Lanes encoder_result(Encoder *encoder, int position) {
  MlirValue result = mlirOperationGetResult(encoder->op, position);
  int width = 0, count = 0;
  encoder_measure(encoder, mlirValueGetType(result), &width, &count);
  Lanes lanes = {g_new(Lane, count), count};
  EACH_ITEM (lane, lanes)
    *lane = lane_poison_if(encoder, lane_of(term_constant(width, 0)), ALWAYS, "gives poison");
  encoder_bind(encoder, result, lanes);
  return lanes;
}

void encoder_bind(const Encoder *encoder, MlirValue value, Lanes lanes) {
  g_hash_table_insert(encoder->values, (gpointer)value.ptr, g_memdup2(&lanes, sizeof lanes));
}

Lanes encoder_operand(const Encoder *encoder, MlirOperation op, int position) {
  return *(Lanes *)g_hash_table_lookup(encoder->values, mlirOperationGetOperand(op, position).ptr);
}

void encoder_undefined_if(Encoder *encoder, Term condition, const char *problem) {
  if (encoder->undefined != ALWAYS)
    encoder->culprit = (Culprit){encoder->op, problem};
  encoder->undefined = term_or(encoder->undefined, term_and(encoder->reached, condition));
}

void encoder_disputed_if(Encoder *encoder, Term condition) {
  encoder->disputed = term_or(encoder->disputed, term_and(encoder->reached, condition));
}

Lane lane_from(Term value, Lane left, Lane right) {
  return (Lane){.value = value,
                .poison = term_or(left.poison, right.poison),
                .culprit = left.poison == ALWAYS ? left.culprit : right.culprit};
}

Lane lane_poison_if(const Encoder *encoder, Lane lane, Term condition, const char *problem) {
  return lane_from(lane.value, lane,
                   (Lane){.poison = condition, .culprit = {encoder->op, problem}});
}

Lane lane_choose(Term condition, Lane then, Lane otherwise) {
  return (Lane){.value = term_choose(condition, then.value, otherwise.value),
                .poison = term_choose(condition, then.poison, otherwise.poison),
                .culprit = condition == ALWAYS ? then.culprit : otherwise.culprit};
}

Term dense_term(MlirAttribute dense, int width, int index) {
  if (width == 1)
    return term_constant(1, mlirDenseElementsAttrGetBoolValue(dense, index));
  size_t size = (width + 7) / 8, offset = mlirDenseElementsAttrIsSplat(dense) ? 0 : index * size;
  uint64_t number = 0;
  memcpy(&number, (const char *)mlirDenseElementsAttrGetRawData(dense) + offset, size);
  return term_constant(width, number);
}

char *op_enum(MlirOperation op, const char *attribute) {
  MlirAttribute value = op_attribute(op, attribute);
  if (mlirAttributeIsNull(value))
    return g_strdup("");
  g_autofree char *text = attribute_text(value, NULL);
  const char *start = text + strcspn(text, "<");
  start += *start == '<';
  return g_strndup(start, strcspn(start, ">"));
}
