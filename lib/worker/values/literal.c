#include "lib/worker/values/literal.h"

#include <errno.h>
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/ir/walk.h"

typedef struct {
  Value *value;
  const char *text;
  const char *at;
  GArray *cells;
  GError **error;
} Reader;

G_GNUC_PRINTF(2, 3) static bool refuse(const Reader *reader, const char *format, ...) {
  FORMATTED(reason, format);
  g_autofree char *type = type_text(reader->value->type);
  g_autofree char *start = g_strndup(reader->text, 80);
  g_autofree char *shown = g_utf8_make_valid(start, -1);
  return fail(reader->error, FAILURE_USAGE, "'%s' is not a literal for an argument of type %s: %s",
              shown, type, reason);
}

static bool take(Reader *reader, const char *token) {
  reader->at += strspn(reader->at, " \t\r\n");
  if (strncmp(reader->at, token, strlen(token)) != 0)
    return false;
  reader->at += strlen(token);
  return true;
}

static bool refuse_here(const Reader *reader, const char *wanted) {
  return refuse(reader, "expected %s at column %d", wanted, (int)(reader->at - reader->text) + 1);
}

static bool expect(Reader *reader, const char *token) {
  if (take(reader, token))
    return true;
  g_autofree char *quoted = g_strdup_printf("'%s'", token);
  return refuse_here(reader, quoted);
}

/// Sets a size that is still open, or else confirms it.
static bool set_extent(const Reader *reader, int level, int64_t extent) {
  Value *value = reader->value;
  if (value_extent(value, level) < 0)
    value_sizes(value)[level] = extent;
  if (value_extent(value, level) == extent)
    return true;
  return refuse(reader, "dimension %d has size %" G_GINT64_FORMAT ", not %" G_GINT64_FORMAT, level,
                extent, value_extent(value, level));
}

static bool read_integer(const Reader *reader, const char *word, uint64_t *cell) {
  const Element *element = &reader->value->element;
  if (element->bits == 1 && g_strv_contains(STRINGS("true", "false"), word)) {
    *cell = *word == 't';
    return true;
  }
  bool is_negative = *word == '-';
  const char *digits = word + is_negative;
  char *end = NULL;
  errno = 0;
  uint64_t magnitude = g_ascii_strtoull(digits, &end, g_str_has_prefix(digits, "0x") ? 16 : 10);
  if (!g_ascii_isdigit(*digits) || *end)
    return refuse(reader, "%.40s is not an integer", word);
  // A signless integer may be written as signed or as unsigned.
  bool is_signed = element->is_index ||
                   (mlirTypeIsAInteger(element->type) && mlirIntegerTypeIsSigned(element->type));
  uint64_t most = is_signed ? element_largest(element) : element_mask(element);
  if (is_negative)
    most = element->is_unsigned ? 0 : element_largest(element) + 1;
  if (errno || magnitude > most)
    return refuse(reader, "%.40s is out of range", word);
  *cell = (is_negative ? -magnitude : magnitude) & element_mask(element);
  return true;
}

/// Whether the type has the number or one that it rounds to.
static bool is_in_range(const Element *element, double number) {
  if (isnan(number))
    return element->has_nan;
  if (element->is_unsigned && number <= 0)
    return false;
  double largest = element_to_double(element, element_largest(element));
  return element->has_infinity ||
         fabs(number) < largest + ldexp(1, ilogb(largest) - element->precision);
}

static bool read_float(const Reader *reader, const char *word, uint64_t *cell) {
  const Element *element = &reader->value->element;
  if (g_str_has_prefix(word, "0x")) // As in MLIR, these are its bits.
    return read_integer(reader, word, cell);
  char *end = NULL;
  double number = g_ascii_strtod(word, &end);
  if (*end || strpbrk(word, "xX"))
    return refuse(reader, "%.40s is not a number", word);
  if (!is_in_range(element, number))
    return refuse(reader, "%.40s is out of range", word);
  *cell = element_from_double(element, number);
  return true;
}

static bool read_number(Reader *reader) {
  take(reader, "");
  g_autofree char *word = g_strndup(reader->at, strcspn(reader->at, " \t\r\n,:<>[]()"));
  if (!*word)
    return refuse_here(reader, "a number");
  reader->at += strlen(word);
  uint64_t cell = 0;
  bool ok = reader->value->element.is_float ? read_float(reader, word, &cell)
                                            : read_integer(reader, word, &cell);
  g_array_append_val(reader->cells, cell);
  return ok;
}

static bool read_scalar(Reader *reader) {
  if (!reader->value->item.is_complex)
    return read_number(reader);
  return expect(reader, "(") && read_number(reader) && expect(reader, ",") && read_number(reader) &&
         expect(reader, ")");
}

static bool read_list(Reader *reader, int level) {
  if (level == value_depth(reader->value))
    return read_scalar(reader);
  if (!expect(reader, "["))
    return false;
  if (take(reader, "]"))
    return set_extent(reader, level, 0);
  int64_t count = 0;
  do {
    if (!read_list(reader, level + 1))
      return false;
    count++;
  } while (take(reader, ","));
  return expect(reader, "]") && set_extent(reader, level, count);
}

/// The bytes of dense<"0x...">, in which each number takes whole bytes, but an i1 takes one bit.
static bool read_bytes(Reader *reader) {
  const Value *value = reader->value;
  const char *digits = reader->at;
  int64_t length = (int64_t)strspn(digits, "0123456789abcdefABCDEF");
  int bits = value->element.bits == 1 ? 1 : (value->element.bits + 7) / 8 * 8;
  if (!length || length % 2 || length * 4 % bits)
    return refuse(reader, "its bytes do not make whole numbers");
  for (int64_t first = 0; first < length * 4; first += bits) {
    uint64_t cell = 0;
    for (int64_t i = 0, at = first; i < MIN(bits, value->element.bits); i++, at++)
      cell |= (uint64_t)(g_ascii_xdigit_value(digits[at / 4 ^ 1]) >> at % 4 & 1) << i;
    g_array_append_val(reader->cells, cell);
  }
  if (bits == 1 && length == 2 && (strspn(digits, "0") == 2 || strspn(digits, "fF") == 2))
    g_array_set_size(reader->cells, 1); // That is how MLIR spells a splat of i1.
  reader->at += length;
  return expect(reader, "\"");
}

static bool take_layout(Reader *reader, MlirType type) {
  Value *value = reader->value;
  if (!mlirTypeIsAMemRef(type) || !value_layout_is_open(value) ||
      !mlirAttributeIsAStridedLayout(mlirMemRefTypeGetLayout(type)))
    return true;
  g_autofree int64_t *words = g_new(int64_t, value->rank + 1);
  mlirMemRefTypeGetStridesAndOffset(type, words + 1, words);
  for (int i = 0; i <= value->rank; i++)
    if (mlirShapedTypeIsDynamicStrideOrOffset(words[i]))
      return true;
  for (int i = 0; i <= value->rank; i++) {
    if (ABS(words[i]) > INT_MAX)
      return refuse(reader, "a stride or its offset is too large");
    LIST_APPEND(value->layout, (int)words[i]);
  }
  return true;
}

/// Reads the rest of the text as the argument's type, and takes the sizes and layout that it
/// states.
static bool read_type(Reader *reader) {
  Value *value = reader->value;
  MlirType type = mlirTypeParseGet(mlirTypeGetContext(value->type), span_trim(span_of(reader->at)));
  reader->at += strlen(reader->at);
  if (mlirTypeIsNull(type))
    return refuse(reader, "its type cannot be read");
  if (value->rank < 0)
    return mlirTypeEqual(type, value->type) || refuse(reader, "it has another type");
  if (!(mlirTypeIsARankedTensor(type) || mlirTypeIsAMemRef(type)) ||
      mlirShapedTypeGetRank(type) != value->rank)
    return refuse(reader, "it is not a tensor or memref of rank %d", value->rank);
  if (!mlirTypeEqual(mlirShapedTypeGetElementType(type), value->item.type))
    return refuse(reader, "it has another element type");
  for (int i = 0; i < value->rank; i++)
    if (!mlirShapedTypeIsDynamicDim(type, i) &&
        !set_extent(reader, i, mlirShapedTypeGetDimSize(type, i)))
      return false;
  return take_layout(reader, type);
}

static bool has_open_size(const Value *value) {
  for (int i = 0; i < value->rank; i++)
    if (value_sizes(value)[i] < 0)
      return true;
  return false;
}

/// Confirms that the cells are a splat or fill the value.
static bool fit_cells(const Reader *reader, bool are_bytes) {
  Value *value = reader->value;
  int64_t count = reader->cells->len, wanted = value_cell_count(value);
  if (count == (value->item.is_complex ? 2 : 1))
    return true;
  if (count && has_open_size(value))
    return refuse(reader, "it needs a type that gives its sizes");
  if (!count && has_open_size(value)) { // An empty list shows no sizes inside it.
    for (int i = 0; i < value->rank; i++)
      value_sizes(value)[i] = MAX(value_sizes(value)[i], 0);
    return true;
  }
  if (are_bytes && value->element.bits == 1 && count == (wanted + 7) / 8 * 8)
    count = g_array_set_size(reader->cells, wanted)->len;
  return count == wanted ||
         refuse(reader, "it has %" G_GINT64_FORMAT " numbers, not %" G_GINT64_FORMAT, count,
                wanted);
}

static bool read_cells(Reader *reader) {
  bool is_shaped = reader->value->rank >= 0 || reader->value->item.rank >= 0;
  bool is_dense = is_shaped && take(reader, "dense<");
  bool are_bytes = is_shaped && take(reader, "\"0x");
  take(reader, "");
  bool is_empty = is_dense && *reader->at == '>';
  bool ok = are_bytes            ? read_bytes(reader)
            : *reader->at == '[' ? read_list(reader, 0)
                                 : is_empty || read_scalar(reader);
  if (!ok || (is_dense && !expect(reader, ">")) || (take(reader, ":") && !read_type(reader)))
    return false;
  return *reader->at ? refuse_here(reader, "the end") : fit_cells(reader, are_bytes);
}

static bool read_alias(const Reader *reader, int *alias) {
  guint64 number = 0;
  if (!g_ascii_string_to_unsigned(reader->at, 10, 0, INT_MAX, &number, NULL))
    return refuse_here(reader, "the number of an argument, counting from 0,");
  if (reader->value->rank < 0)
    return refuse(reader, "only a memref or tensor can share a buffer");
  *alias = (int)number;
  return true;
}

static bool is_type(const char *text) {
  return g_str_has_prefix(text, "tensor<") || g_str_has_prefix(text, "memref<") ||
         g_str_has_prefix(text, "vector<");
}

bool literal_read(Value *value, const char *text, GivenValue *given, GError **error) {
  *given = (GivenValue){.alias = -1};
  value->layout = (IntList){0};
  for (int i = 0; i < value->rank; i++)
    if (value_size_is_open(value, i))
      value_sizes(value)[i] = -1;
  // With its terminator it has memory even when it is empty.
  g_autoptr(GArray) cells = g_array_new(true, false, sizeof(uint64_t));
  Reader reader = {value, text, text, cells, error};
  bool is_file = g_str_has_suffix(text, ".npy");
  if (!is_file && (take(&reader, "%arg") || take(&reader, "%")))
    return read_alias(&reader, &given->alias);
  bool is_random = !is_file && is_type(reader.at);
  bool ok = is_file     ? npy_read(value, text, false, cells, error)
            : is_random ? read_type(&reader)
                        : read_cells(&reader);
  if (!ok)
    return false;
  for (int i = 0; i < value->rank; i++)
    given->sets_sizes |= value_size_is_open(value, i) && value_sizes(value)[i] >= 0;
  given->sets_layout = value->layout.count;
  if (is_random)
    return true;
  if (cells->len && cells->len == value_cell_count(value) &&
      !value_can_hold(value, (uint64_t *)cells->data)) {
    g_autofree char *type = type_text(value->type);
    return fail(error, FAILURE_USAGE, "a %s cannot hold '%.80s', since its elements overlap", type,
                text);
  }
  given->file = is_file ? text : NULL;
  given->cell_count = cells->len;
  given->cells = (uint64_t *)g_array_free(g_steal_pointer(&cells), false);
  return true;
}
