#include "lib/worker/prove/vectors.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/prove/integers.h"

static Lanes operand(const Encoder *encoder, int position) {
  return encoder_operand(encoder, encoder->op, position);
}

static MlirType operand_type(const Encoder *encoder, int position) {
  return mlirValueGetType(mlirOperationGetOperand(encoder->op, position));
}

static int rank_of(MlirType type) {
  return mlirTypeIsAVector(type) ? (int)mlirShapedTypeGetRank(type) : 0;
}

/// Dimensions count from the last, and those that the type lacks have size 1.
static int size_from_end(MlirType type, int dimension) {
  int rank = rank_of(type);
  return dimension < rank ? (int)mlirShapedTypeGetDimSize(type, rank - 1 - dimension) : 1;
}

static bool broadcast(Encoder *encoder) {
  MlirType from = operand_type(encoder, 0);
  MlirType to = mlirValueGetType(mlirOperationGetResult(encoder->op, 0));
  Lanes result = encoder_result(encoder, 0);
  for (int i = 0; i < result.count; i++) {
    int source = 0;
    for (int dimension = 0, rest = i, stride = 1; dimension < rank_of(from); dimension++) {
      source += rest % size_from_end(to, dimension) % size_from_end(from, dimension) * stride;
      rest /= size_from_end(to, dimension);
      stride *= size_from_end(from, dimension);
    }
    result.at[i] = operand(encoder, 0).at[source];
  }
  return true;
}

/// The results have the lanes of the operands, in order.
static bool regroup(Encoder *encoder) {
  Lanes all = {0};
  for (int i = 0; i < mlirOperationGetNumOperands(encoder->op); i++) {
    Lanes part = operand(encoder, i);
    EACH_ITEM (lane, part)
      LIST_APPEND(all, *lane);
  }
  for (int i = 0, next = 0; i < mlirOperationGetNumResults(encoder->op); i++) {
    Lanes result = encoder_result(encoder, i);
    for (int j = 0; j < result.count && next < all.count; j++)
      result.at[j] = all.at[next++];
  }
  g_free(all.at);
  return true;
}

/// Which part of a vector operand an extract or insert means. The indices follow that operand.
static Lane chosen_part(Encoder *encoder, int vector) {
  MlirAttribute position = op_attribute(encoder->op, "static_position");
  Lane part = lane_of(term_constant(64, 0));
  for (int i = 0, next = vector + 1; i < mlirDenseArrayGetNumElements(position); i++) {
    int64_t fixed = mlirDenseI64ArrayGetElement(position, i);
    Lane index = mlirShapedTypeIsDynamicSize(fixed) ? operand(encoder, next++).at[0]
                                                    : lane_of(term_like(part.value, fixed));
    Term size = term_like(part.value, mlirShapedTypeGetDimSize(operand_type(encoder, vector), i));
    Term start = term_binary(TERM_MUL, part.value, size);
    Term is_outside = term_not(term_binary(TERM_ULT, index.value, size));
    encoder_disputed_if(encoder, is_outside); // Only for -1 do all versions of MLIR say poison.
    part =
        lane_poison_if(encoder, lane_from(term_binary(TERM_ADD, start, index.value), part, index),
                       is_outside, "has a position outside its vector");
  }
  return part;
}

static bool extract(Encoder *encoder) {
  Lane part = chosen_part(encoder, 0);
  Lanes source = operand(encoder, 0), result = encoder_result(encoder, 0);
  for (int i = 0; i < result.count; i++) {
    Lane lane = source.at[i];
    for (int j = 1; j < source.count / result.count; j++)
      lane = lane_choose(term_is(part.value, j), source.at[j * result.count + i], lane);
    result.at[i] = lane_from(lane.value, part, lane);
  }
  return true;
}

static bool insert(Encoder *encoder) {
  Lane part = chosen_part(encoder, 1);
  Lanes piece = operand(encoder, 0), result = encoder_result(encoder, 0);
  for (int i = 0; i < result.count; i++) {
    Lane lane = lane_choose(term_is(part.value, i / piece.count), piece.at[i % piece.count],
                            operand(encoder, 1).at[i]);
    result.at[i] = lane_from(lane.value, part, lane);
  }
  return true;
}

static bool shuffle(Encoder *encoder) {
  MlirAttribute mask = op_attribute(encoder->op, "mask");
  Lanes first = operand(encoder, 0), result = encoder_result(encoder, 0);
  int row = result.count / (int)mlirDenseArrayGetNumElements(mask);
  for (int i = 0; i < result.count; i++) {
    int64_t source = mlirDenseI64ArrayGetElement(mask, i / row) * row + i % row;
    if (source >= 0)
      result.at[i] =
          source < first.count ? first.at[source] : operand(encoder, 1).at[source - first.count];
  }
  return true;
}

static bool step(Encoder *encoder) {
  Lanes result = encoder_result(encoder, 0);
  for (int i = 0; i < result.count; i++)
    result.at[i] = lane_of(term_like(result.at[i].value, i));
  return true;
}

static bool reduce(Encoder *encoder) {
  g_autofree char *kind = op_enum(encoder->op, "kind");
  bool is_extreme = g_strv_contains(STRINGS("minsi", "minui", "maxsi", "maxui"), kind);
  if (!is_extreme && !g_strv_contains(STRINGS("add", "mul", "and", "or", "xor"), kind))
    return encoder_refuse_op(encoder);
  g_autofree char *name = g_strconcat("arith.", kind, is_extreme ? "" : "i", NULL);
  Lanes source = operand(encoder, 0);
  Lane total = source.at[0];
  for (int i = 1; i < source.count; i++)
    total = integers_apply(encoder, name, total, source.at[i]);
  if (mlirOperationGetNumOperands(encoder->op) > 1)
    total = integers_apply(encoder, name, total, operand(encoder, 1).at[0]);
  encoder_result(encoder, 0).at[0] = total;
  return true;
}

static bool touches_sampled_type(MlirOperation op) {
  bool touches = false;
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++)
    touches |= type_is_sampled(mlirValueGetType(mlirOperationGetOperand(op, i)));
  for (int i = 0; i < mlirOperationGetNumResults(op); i++)
    touches |= type_is_sampled(mlirValueGetType(mlirOperationGetResult(op, i)));
  return touches;
}

bool vectors_encode(Encoder *encoder) {
  static const struct {
    const char *name;
    bool (*encode)(Encoder *);
  } ops[] = {
      {"vector.broadcast", broadcast}, {"vector.splat", broadcast},
      {"tensor.splat", broadcast},     {"vector.from_elements", regroup},
      {"vector.to_elements", regroup}, {"vector.shape_cast", regroup},
      {"vector.extract", extract},     {"vector.insert", insert},
      {"vector.shuffle", shuffle},     {"vector.step", step},
      {"vector.reduction", reduce},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(ops); i++)
    if (strcmp(ops[i].name, op_name(encoder->op)) == 0 &&
        (!touches_sampled_type(encoder->op) ||
         (ops[i].encode == broadcast && !rank_of(operand_type(encoder, 0)))))
      return ops[i].encode(encoder);
  return encoder_refuse_op(encoder);
}
