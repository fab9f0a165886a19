#include "lib/exec/values.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

#include "lib/exec/element.h"
#include "lib/ir/walk.h"

enum { DYNAMIC_SIZE = ELEMENT_INDEX_BOUND, BUFFER_ALIGNMENT = 64 };
enum { WORD_ALLOCATED, WORD_DATA, WORD_OFFSET, WORD_SIZES };

bool value_init(Value *value, MlirType type, GError **error) {
  bool shaped =
      mlirTypeIsAMemRef(type) ||
      (mlirTypeIsARankedTensor(type) && mlirAttributeIsNull(mlirRankedTensorTypeGetEncoding(type)));
  MlirType element = shaped ? mlirShapedTypeGetElementType(type) : type;
  *value = (Value){type, element, shaped ? (int)mlirShapedTypeGetRank(type) : -1, NULL};
  value->words = g_new0(int64_t, value_word_count(value));
  if (element_is_supported(element))
    return true;
  g_autofree char *text = type_text(type);
  return fail(error, FAILURE_UNSUPPORTED,
              "a %s cannot be passed or returned; integers up to 64 bits, index, f16, bf16, f32 "
              "and f64 can, and ranked dense tensors and memrefs of those",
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
  for (int i = 0; i < value->rank; i++)
    if (mlirShapedTypeGetDimSize(type, i) != sizes_of(value)[i])
      return false;
  return true;
}

static MlirAttribute parse_literal(const Value *value, const char *literal, GError **error) {
  g_autofree char *type = value->rank < 0 ? type_text(value->type) : shaped_type_text(value);
  g_autofree char *body = g_strndup(literal, strcspn(literal, ":"));
  g_autofree char *numbers = mlirTypeIsAFloat(value->element) ? with_points(body) : g_strdup(body);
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
  return true;
}

char *value_text(const Value *value) {
  GString *text = g_string_new(value->rank < 0 ? "" : "dense<");
  if (value->rank < 0) {
    element_append(text, value->element, value->words);
    return g_string_free(text, false);
  }
  g_autofree uint64_t *index = g_new0(uint64_t, value->rank + 1);
  int wrapped = value->rank;
  for (bool more = !is_empty(value); more; g_string_append(text, more ? ", " : "")) {
    for (int i = 0; i < wrapped; i++)
      g_string_append_c(text, '[');
    element_append(text, value->element, element_at(value, index));
    wrapped = next_index(value, index);
    for (int i = 0; i < wrapped; i++)
      g_string_append_c(text, ']');
    more = wrapped < value->rank;
  }
  g_autofree char *type = shaped_type_text(value);
  g_string_append_printf(text, "> : %s", type);
  return g_string_free(text, false);
}
