#include "lib/exec/values.h"

#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

#include "lib/ir/walk.h"

enum { DYNAMIC_SIZE = 4, BUFFER_ALIGNMENT = 64 };
enum { WORD_ALLOCATED, WORD_DATA, WORD_OFFSET, WORD_SIZES };

static bool is_float(MlirType type) {
  return mlirTypeIsAFloat(type);
}

static unsigned bit_width(MlirType type) {
  return mlirTypeIsAIndex(type) ? 64
         : is_float(type)       ? mlirFloatTypeGetWidth(type)
                                : mlirIntegerTypeGetWidth(type);
}

static unsigned spare_bits(MlirType type) {
  return (64 - bit_width(type)) % 64;
}

static size_t element_size(MlirType type) {
  size_t size = 1;
  while (size * 8 < bit_width(type))
    size *= 2;
  return size;
}

bool value_init(Value *value, MlirType type, GError **error) {
  bool shaped =
      mlirTypeIsAMemRef(type) ||
      (mlirTypeIsARankedTensor(type) && mlirAttributeIsNull(mlirRankedTensorTypeGetEncoding(type)));
  MlirType element = shaped ? mlirShapedTypeGetElementType(type) : type;
  *value = (Value){type, element, shaped ? (int)mlirShapedTypeGetRank(type) : -1, NULL};
  value->words = g_new0(int64_t, value_word_count(value));
  if (mlirTypeIsAIndex(element) || (mlirTypeIsAInteger(element) && bit_width(element) <= 64) ||
      mlirTypeIsAF16(element) || mlirTypeIsABF16(element) || mlirTypeIsAF32(element) ||
      mlirTypeIsAF64(element))
    return true;
  g_autofree char *text = type_text(type);
  return fail(error, FAILURE_UNSUPPORTED,
              "a %s cannot be passed or returned; integers up to 64 bits, index, f16, bf16, "
              "f32 and f64 can, and ranked dense tensors and memrefs of those",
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

static void store_integer(MlirType type, void *at, int64_t number) {
  uint64_t bits = (uint64_t)number << spare_bits(type) >> spare_bits(type);
  memcpy(at, &bits, element_size(type));
}

static void store_float(MlirType type, void *at, double number) {
  float single = (float)number;
  uint32_t bits = 0;
  memcpy(&bits, &single, sizeof bits);
  if (mlirTypeIsAF64(type))
    memcpy(at, &number, sizeof number);
  else if (mlirTypeIsAF32(type))
    memcpy(at, &single, sizeof single);
  else if (mlirTypeIsAF16(type))
    memcpy(at, &(_Float16){(_Float16)single}, 2);
  else // bf16 is the top half of f32, rounded to even.
    memcpy(at, &(uint16_t){(bits + 0x7fff + (bits >> 16 & 1)) >> 16}, 2);
}

static void append_element(GString *text, MlirType type, const void *at) {
  union {
    uint64_t bits;
    double f64;
    float f32;
    _Float16 f16;
  } cell = {0};
  memcpy(&cell, at, element_size(type));
  unsigned spare = spare_bits(type);
  if (mlirTypeIsABF16(type))
    cell.bits <<= 16;
  if (is_float(type))
    g_string_append_printf(text, "%e",
                           mlirTypeIsAF64(type)   ? cell.f64
                           : mlirTypeIsAF16(type) ? (double)cell.f16
                                                  : cell.f32);
  else if (bit_width(type) == 1)
    g_string_append(text, cell.bits & 1 ? "true" : "false");
  else if (mlirTypeIsAInteger(type) && mlirIntegerTypeIsUnsigned(type))
    g_string_append_printf(text, "%" G_GUINT64_FORMAT, cell.bits << spare >> spare);
  else
    g_string_append_printf(text, "%" G_GINT64_FORMAT, (int64_t)(cell.bits << spare) >> spare);
}

/// Small and never zero, so that they serve as divisors, sizes and indices.
static void store_random(MlirType type, void *at, GRand *random) {
  double fraction = g_rand_double(random);
  if (is_float(type))
    store_float(type, at, (floor(fraction * 256) - 127.5) / 64);
  else if (bit_width(type) == 1)
    store_integer(type, at, fraction < 0.5);
  else
    store_integer(type, at, 1 + (int)(fraction * (mlirTypeIsAIndex(type) ? DYNAMIC_SIZE - 1 : 9)));
}

static void store_attribute(MlirType type, void *at, MlirAttribute number) {
  if (is_float(type))
    store_float(type, at, mlirFloatAttrGetValueDouble(number));
  else
    store_integer(type, at, mlirIntegerAttrGetValueInt(number));
}

static int64_t *sizes_of(const Value *value) {
  return value->words + WORD_SIZES;
}
static int64_t *strides_of(const Value *value) {
  return sizes_of(value) + value->rank;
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

/// MLIR wants a point in every float, and people write 3.
static char *with_points(const char *literal) {
  g_autoptr(GRegex) whole = g_regex_new("(?<![\\w.])(?<![eE][-+])\\d+(?![\\dx.])", 0, 0, NULL);
  return g_regex_replace(whole, literal, -1, 0, "\\0.0", 0, NULL);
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
  for (int i = 0; i < value->rank; i++) {
    if (!mlirShapedTypeIsDynamicDim(value->type, i) &&
        mlirShapedTypeGetDimSize(type, i) != sizes_of(value)[i])
      return false;
    sizes_of(value)[i] = mlirShapedTypeGetDimSize(type, i);
  }
  return true;
}

static MlirAttribute parse_literal(const Value *value, const char *literal, GError **error) {
  g_autofree char *type = value->rank < 0 ? type_text(value->type) : shaped_type_text(value);
  g_autofree char *body = g_strndup(literal, strcspn(literal, ":"));
  g_autofree char *numbers = is_float(value->element) ? with_points(body) : g_strdup(body);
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

/// Lays the elements out as the type says, and row by row where it leaves that open.
static bool allocate(const Value *value, GError **error) {
  int64_t *offset = &value->words[WORD_OFFSET], *strides = strides_of(value), dense = 1, extent = 1;
  bool has_layout =
      mlirTypeIsAMemRef(value->type) &&
      mlirLogicalResultIsSuccess(mlirMemRefTypeGetStridesAndOffset(value->type, strides, offset));
  *offset = has_layout && *offset > 0 ? *offset : 0;
  for (int i = value->rank - 1; i >= 0; i--) {
    strides[i] = has_layout && strides[i] >= 0 ? strides[i] : dense;
    dense = MAX(dense, strides[i] * MAX(sizes_of(value)[i], 1));
    extent += strides[i] * MAX(sizes_of(value)[i] - 1, 0);
  }
  void *data = NULL;
  if (posix_memalign(&data, BUFFER_ALIGNMENT, (*offset + extent) * element_size(value->element)) !=
      0)
    return fail(error, FAILURE_MEMORY,
                "there is no memory for an argument of %" G_GINT64_FORMAT " elements", extent);
  value->words[WORD_ALLOCATED] = value->words[WORD_DATA] = (intptr_t)data;
  return true;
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
  int64_t least = INT64_MAX, most = -1;
  for (const Value *value = values; value < values + count; value++)
    for (int i = 0; i < value->rank; i++)
      if (mlirShapedTypeIsDynamicDim(value->type, i) && sizes_of(value)[i] >= 0) {
        least = MIN(least, sizes_of(value)[i]);
        most = MAX(most, sizes_of(value)[i]);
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
      sizes_of(value)[i] = most < 0 ? DYNAMIC_SIZE : most;
    }
  return true;
}

bool value_fill(Value *value, const char *literal, GRand *random, GError **error) {
  MlirAttribute given = literal ? parse_literal(value, literal, error) : (MlirAttribute){NULL};
  if (*error || (value->rank >= 0 && !allocate(value, error)))
    return false;
  g_autofree uint64_t *index = g_new0(uint64_t, value->rank + 2);
  for (bool more = !is_empty(value); more; more = next_index(value, index) < value->rank) {
    void *at = value->rank < 0 ? (void *)value->words : element_at(value, index);
    if (!literal)
      store_random(value->element, at, random);
    else
      store_attribute(value->element, at,
                      value->rank < 0 ? given
                                      : mlirElementsAttrGetValue(given, value->rank, index));
  }
  return true;
}

char *value_text(const Value *value) {
  GString *text = g_string_new(value->rank < 0 ? "" : "dense<");
  if (value->rank < 0) {
    append_element(text, value->element, value->words);
    return g_string_free(text, false);
  }
  g_autofree uint64_t *index = g_new0(uint64_t, value->rank + 1);
  int wrapped = value->rank;
  for (bool more = !is_empty(value); more; g_string_append(text, more ? ", " : "")) {
    for (int i = 0; i < wrapped; i++)
      g_string_append_c(text, '[');
    append_element(text, value->element, element_at(value, index));
    wrapped = next_index(value, index);
    for (int i = 0; i < wrapped; i++)
      g_string_append_c(text, ']');
    more = wrapped < value->rank;
  }
  g_autofree char *type = shaped_type_text(value);
  g_string_append_printf(text, "> : %s", type);
  return g_string_free(text, false);
}
