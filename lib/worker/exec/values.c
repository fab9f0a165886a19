#include "lib/worker/exec/values.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

#include "lib/worker/exec/element.h"
#include "lib/worker/ir/walk.h"

enum { DYNAMIC_SIZE = ELEMENT_INDEX_BOUND, BUFFER_ALIGNMENT = 64 };
enum { WORD_ALLOCATED, WORD_DATA, WORD_OFFSET, WORD_SIZES };

static int64_t *sizes_of(const Value *value) {
  return value->words + WORD_SIZES;
}
static int64_t *strides_of(const Value *value) {
  return sizes_of(value) + value->rank;
}

/// Takes the offset and the strides from the type. False if its layout has none.
static bool read_layout(const Value *value) {
  if (mlirTypeIsAMemRef(value->type))
    return mlirLogicalResultIsSuccess(mlirMemRefTypeGetStridesAndOffset(
        value->type, strides_of(value), &value->words[WORD_OFFSET]));
  for (int i = 0; i < value->rank; i++)
    strides_of(value)[i] = mlirShapedTypeGetDynamicStrideOrOffset();
  return true;
}

bool value_init(Value *value, MlirType type, GError **error) {
  bool shaped =
      mlirTypeIsAMemRef(type) ||
      (mlirTypeIsARankedTensor(type) && mlirAttributeIsNull(mlirRankedTensorTypeGetEncoding(type)));
  MlirType element = shaped ? mlirShapedTypeGetElementType(type) : type;
  *value = (Value){type, element, shaped ? (int)mlirShapedTypeGetRank(type) : -1, NULL};
  value->words = g_new0(int64_t, value_word_count(value));
  if (element_is_supported(element) && read_layout(value))
    return true;
  g_autofree char *text = type_text(type);
  return fail(error, FAILURE_UNSUPPORTED,
              "a %s cannot be passed or returned; integers up to 64 bits, index, f16, bf16, f32 "
              "and f64 can, and ranked dense tensors and strided memrefs of those",
              text);
}

int value_word_count(const Value *value) {
  return value->rank < 0 ? 1 : WORD_SIZES + 2 * value->rank;
}

size_t value_alignment(const Value *value) {
  return value->rank < 0 ? element_size(value->element) : sizeof(int64_t);
}

size_t value_size(const Value *value) {
  return value_alignment(value) * value_word_count(value);
}

static char *element_at(const Value *value, const uint64_t *index) {
  int64_t offset = value->words[WORD_OFFSET];
  for (int i = 0; i < value->rank; i++)
    offset += (int64_t)index[i] * strides_of(value)[i];
  char *data = NULL;
  memcpy(&data, &value->words[WORD_DATA], sizeof data);
  return data + offset * (int64_t)element_size(value->element);
}

/// Steps to the next index in row-major order, and says how many dimensions wrapped round.
static int next_index(const Value *value, uint64_t *index) {
  int wrapped = 0;
  for (int i = value->rank - 1; i >= 0; i--, wrapped++) {
    index[i]++;
    if ((int64_t)index[i] < sizes_of(value)[i])
      break;
    index[i] = 0;
  }
  return wrapped;
}

static bool is_empty(const Value *value) {
  for (int i = 0; i < value->rank; i++)
    if (sizes_of(value)[i] <= 0)
      return true;
  return false;
}

/// The sizes that a dense literal's brackets show, as far as they go.
static void read_brackets(const Value *value, const char *literal) {
  g_autofree int64_t *counts = g_new0(int64_t, value->rank + 2);
  int depth = 0;
  for (const char *at = literal; at && *at && *at != '>'; at++) {
    depth += (*at == '[') - (*at == ']');
    if (depth < 0 || depth > value->rank)
      return;
    counts[depth] = *at == '[' ? 1 : counts[depth] + (*at == ',');
    if (*at == ']' && mlirShapedTypeIsDynamicDim(value->type, depth))
      sizes_of(value)[depth] = counts[depth + 1];
  }
}

static char *shaped_type_text(const Value *value) {
  GString *text = g_string_new("tensor<");
  for (int i = 0; i < value->rank; i++)
    g_string_append_printf(text, "%" G_GINT64_FORMAT "x", sizes_of(value)[i]);
  mlirTypePrint(value->element, text_append, text);
  return g_string_free(g_string_append_c(text, '>'), false);
}

/// MLIR wants a point in every float and hexadecimal for the rest, and people write 3 and inf.
static char *as_floats(MlirType type, const char *literal) {
  g_autoptr(GRegex) whole = g_regex_new("(?<![\\w.])(?<![eE][-+])\\d+(?![\\dx.])", 0, 0, NULL);
  g_autofree char *pointed = g_regex_replace(whole, literal, -1, 0, "\\0.0", 0, NULL);
  GString *text = g_string_new(pointed);
  EACH_STRING (word, STRINGS("-inf", "inf", "-nan", "nan")) {
    g_autofree char *bits = element_float_literal(type, g_ascii_strtod(word, NULL));
    g_string_replace(text, word, bits, 0);
  }
  return g_string_free(text, false);
}

static bool fits(const Value *value, MlirAttribute attribute) {
  if (mlirAttributeIsNull(attribute))
    return false;
  MlirType type = mlirAttributeIsADenseElements(attribute) || mlirAttributeIsAFloat(attribute) ||
                          mlirAttributeIsAInteger(attribute)
                      ? mlirAttributeGetType(attribute)
                      : (MlirType){NULL};
  if (value->rank < 0 || mlirTypeIsNull(type))
    return mlirTypeEqual(type, value->type);
  if (!mlirTypeIsAShaped(type) || mlirShapedTypeGetRank(type) != value->rank ||
      !mlirTypeEqual(mlirShapedTypeGetElementType(type), value->element))
    return false;
  for (int i = 0; i < value->rank; i++)
    if (mlirShapedTypeGetDimSize(type, i) != sizes_of(value)[i])
      return false;
  return true;
}

static MlirAttribute parse_literal(const Value *value, const char *literal, GError **error) {
  g_autofree char *type = value->rank < 0 ? type_text(value->type) : shaped_type_text(value);
  g_autofree char *body = g_strndup(literal, strcspn(literal, ":"));
  g_autofree char *numbers =
      mlirTypeIsAFloat(value->element) ? as_floats(value->element, body) : g_strdup(body);
  bool is_bool = g_strv_contains(STRINGS("true", "false"), literal),
       wrap = value->rank >= 0 && !strchr(body, '<');
  g_autofree char *text =
      g_strconcat(wrap ? "dense<" : "", numbers, wrap ? ">" : "", is_bool && !wrap ? NULL : " : ",
                  strchr(literal, ':') ? strchr(literal, ':') + 1 : type, NULL);
  MlirAttribute attribute = mlirAttributeParseGet(mlirTypeGetContext(value->type), span_of(text));
  if (fits(value, attribute))
    return attribute;
  g_autofree char *wanted = type_text(value->type);
  fail(error, FAILURE_USAGE, "'%.80s' is not a literal for an argument of type %s", literal,
       wanted);
  return (MlirAttribute){NULL};
}

/// How far the last element of a dimension is from its first.
static int64_t reach(const Value *value, int dimension) {
  return strides_of(value)[dimension] * MAX(sizes_of(value)[dimension] - 1, 0);
}

/// Lays the elements out as the type says. Each stride that it leaves open steps over all that is
/// laid out so far, from the last dimension to the first.
static bool allocate(const Value *value, GError **error) {
  read_layout(value);
  int64_t *offset = &value->words[WORD_OFFSET], *strides = strides_of(value), extent = 1, below = 0;
  for (int i = 0; i < value->rank; i++)
    if (!mlirShapedTypeIsDynamicStrideOrOffset(strides[i])) {
      extent += ABS(reach(value, i));
      below += MAX(-reach(value, i), 0);
    }
  for (int i = value->rank - 1; i >= 0; i--)
    if (mlirShapedTypeIsDynamicStrideOrOffset(strides[i])) {
      strides[i] = extent;
      extent += reach(value, i);
    }
  if (mlirShapedTypeIsDynamicStrideOrOffset(*offset))
    *offset = below;
  // A fixed offset can leave elements before the data pointer, which stays aligned.
  int64_t size = (int64_t)element_size(value->element), first = *offset - below;
  int64_t margin =
      (MAX(-first, 0) * size + BUFFER_ALIGNMENT - 1) / BUFFER_ALIGNMENT * BUFFER_ALIGNMENT;
  void *data = NULL;
  if (posix_memalign(&data, BUFFER_ALIGNMENT, margin + MAX(first + extent, 1) * size) != 0)
    return fail(error, FAILURE_MEMORY,
                "there is no memory for an argument of %" G_GINT64_FORMAT " elements", extent);
  value->words[WORD_ALLOCATED] = (intptr_t)data;
  value->words[WORD_DATA] = (intptr_t)data + margin;
  return true;
}

/// The greatest size at which a dimension does not run into one with a longer stride.
static int64_t room_in(const Value *value, int dimension) {
  const int64_t *strides = strides_of(value);
  int64_t room = INT64_MAX, own = strides[dimension];
  if (!own || mlirShapedTypeIsDynamicStrideOrOffset(own))
    return room;
  for (int i = 0; i < value->rank; i++)
    if (!mlirShapedTypeIsDynamicStrideOrOffset(strides[i]) && ABS(strides[i]) > ABS(own))
      room = MIN(room, ABS(strides[i] / own));
  return room;
}

void value_read_sizes(Value *value, const char *literal) {
  if (value->rank <= 0)
    return;
  const char *colon = literal ? strchr(literal, ':') : NULL;
  MlirType stated = colon ? mlirTypeParseGet(mlirTypeGetContext(value->type),
                                             span_of(colon + 1 + strspn(colon + 1, " ")))
                          : value->type;
  if (mlirTypeIsNull(stated) || !mlirTypeIsARankedTensor(stated) ||
      mlirShapedTypeGetRank(stated) != value->rank)
    stated = value->type;
  for (int i = 0; i < value->rank; i++)
    sizes_of(value)[i] = mlirShapedTypeGetDimSize(
        mlirShapedTypeIsDynamicDim(value->type, i) ? stated : value->type, i);
  read_brackets(value, literal);
}

bool values_settle_sizes(Value *values, guint count, GError **error) {
  int64_t least = INT64_MAX, most = -1, room = INT64_MAX;
  for (const Value *value = values; value < values + count; value++)
    for (int i = 0; i < value->rank; i++)
      if (mlirShapedTypeIsDynamicDim(value->type, i) && sizes_of(value)[i] >= 0) {
        least = MIN(least, sizes_of(value)[i]);
        most = MAX(most, sizes_of(value)[i]);
      } else if (sizes_of(value)[i] < 0) {
        room = MIN(room, room_in(value, i));
      }
  for (const Value *value = values; value < values + count; value++)
    for (int i = 0; i < value->rank; i++) {
      if (sizes_of(value)[i] >= 0)
        continue;
      if (least < most)
        return fail(error, FAILURE_USAGE,
                    "the literals show different dynamic sizes, so argument %d needs its own, as "
                    "in dense<1> : tensor<2x3xi32>",
                    (int)(value - values) + 1);
      sizes_of(value)[i] = most < 0 ? MIN(DYNAMIC_SIZE, room) : most;
    }
  return true;
}

/// False if the type's own strides put elements that the literal tells apart in one place.
static bool holds(const Value *value, MlirAttribute literal) {
  g_autofree uint64_t *index = g_new0(uint64_t, value->rank + 1);
  for (bool more = !is_empty(value); more; more = next_index(value, index) < value->rank) {
    uint64_t wanted = 0;
    element_store(value->element, &wanted, mlirElementsAttrGetValue(literal, value->rank, index));
    if (memcmp(&wanted, element_at(value, index), element_size(value->element)) != 0)
      return false;
  }
  return true;
}

bool value_fill(Value *value, const char *literal, GRand *random, bool is_signed, GError **error) {
  MlirAttribute given = literal ? parse_literal(value, literal, error) : (MlirAttribute){NULL};
  if (*error || (value->rank >= 0 && !allocate(value, error)))
    return false;
  g_autofree uint64_t *index = g_new0(uint64_t, value->rank + 2);
  for (bool more = !is_empty(value); more; more = next_index(value, index) < value->rank) {
    void *at = value->rank < 0 ? (void *)value->words : element_at(value, index);
    if (!literal)
      element_store_random(value->element, at, random, is_signed);
    else
      element_store(value->element, at,
                    value->rank < 0 ? given : mlirElementsAttrGetValue(given, value->rank, index));
  }
  if (!literal || !mlirTypeIsAMemRef(value->type) || holds(value, given))
    return true;
  g_autofree char *type = type_text(value->type);
  return fail(error, FAILURE_USAGE, "a %s cannot hold '%.80s', since its elements overlap", type,
              literal);
}

char *value_text(const Value *value, bool exact) {
  GString *text = g_string_new(value->rank < 0 ? "" : "dense<");
  if (value->rank < 0) {
    element_append(text, value->element, value->words, exact);
    return g_string_free(text, false);
  }
  g_autofree uint64_t *index = g_new0(uint64_t, value->rank + 1);
  int wrapped = value->rank;
  for (bool more = !is_empty(value); more; g_string_append(text, more ? ", " : "")) {
    for (int i = 0; i < wrapped; i++)
      g_string_append_c(text, '[');
    element_append(text, value->element, element_at(value, index), exact);
    wrapped = next_index(value, index);
    for (int i = 0; i < wrapped; i++)
      g_string_append_c(text, ']');
    more = wrapped < value->rank;
  }
  g_autofree char *type = shaped_type_text(value);
  g_string_append_printf(text, "> : %s", type);
  return g_string_free(text, false);
}
