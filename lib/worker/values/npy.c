// NumPy's file format for one array.
#include "lib/worker/values/literal.h"
#include <math.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/support/file.h"
#include "lib/support/regex.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/values/cells.h"

typedef struct {
  char kind; ///< NumPy's letter: b, i, u, f or c.
  int size;  ///< Of one number; a complex has two.
  bool is_big_endian, is_column_major;
  Element number;
  char *shape;
  Span data;
} Array;

static void array_clear(Array *array) {
  g_free(array->shape);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Array, array_clear)

/// The header is a Python dictionary. This gives what the group in `pattern` matches of a value.
static char *header_field(const char *header, const char *key, const char *pattern) {
  g_autofree char *whole = g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s", key, pattern);
  return regex_capture(whole, span_of(header), 1);
}

/// Says what is wrong with the file, if anything is.
static const char *read_header(Array *array, Span file, MlirContext context) {
  if (file.length < 12 || !span_starts_with(file, "\x93NUMPY"))
    return "is not a NumPy array file";
  size_t start = file.data[6] == 1 ? 10 : 12, length = 0;
  memcpy(&length, file.data + 8, start - 8);
  g_autofree char *header = g_strndup(file.data + start, MIN(length, file.length - start));
  g_autofree char *order = header_field(header, "fortran_order", "(True|False)");
  array->shape = header_field(header, "shape", "\\(((?:\\s*\\d{1,18}\\s*,)*\\s*\\d{0,18})\\s*\\)");
  if (length > file.length - start || !order || !array->shape)
    return "has a damaged header";
  g_autofree char *dtype =
      header_field(header, "descr", "['\"]([<>|=](?:b1|[iu][1248]|f[248]|c8|c16))['\"]");
  if (!dtype)
    return "has a dtype other than bool and the integers, floats and complex numbers whose parts "
           "have up to 64 bits";
  array->kind = dtype[1];
  array->size = (int)g_ascii_strtoll(dtype + 2, NULL, 10) / (array->kind == 'c' ? 2 : 1);
  array->is_big_endian = *dtype == '>';
  array->is_column_major = *order == 'T';
  array->data = span_between(file.data + start + length, span_end(file));
  const char *prefix = array->kind == 'i' ? "si" : strchr("fc", array->kind) ? "f" : "ui";
  g_autofree char *type = g_strdup_printf("%s%d", prefix, array->size * 8);
  element_init(&array->number, mlirTypeParseGet(context, span_of(type)));
  return NULL;
}

static bool take_shape(Value *value, const char *shape) {
  int level = 0;
  for (char *at = strpbrk(shape, "0123456789"); at; at = strpbrk(at, "0123456789"), level++) {
    int64_t extent = g_ascii_strtoll(at, &at, 10);
    if (level == value_depth(value))
      return false;
    if (value_extent(value, level) < 0)
      value_sizes(value)[level] = extent;
    if (value_extent(value, level) != extent)
      return false;
  }
  return level == value_depth(value);
}

/// Where the element with this row-major index is in column-major order.
static int64_t transposed(const Value *value, int64_t index) {
  int64_t place = 0;
  for (int level = value_depth(value) - 1; level >= 0; level--) {
    int64_t extent = value_extent(value, level);
    place = place * extent + index % extent;
    index /= extent;
  }
  return place;
}

static uint64_t load(const Array *array, int64_t place) {
  uint64_t cell = 0;
  memcpy(&cell, array->data.data + place * array->size, array->size);
  return array->is_big_endian ? GUINT64_SWAP_LE_BE(cell) >> (64 - 8 * array->size) : cell;
}

/// A long double holds any cell exactly.
static long double number_of(const Element *element, uint64_t cell) {
  if (element->is_float)
    return element_to_double(element, cell);
  return element->is_unsigned ? (long double)cell : (long double)element_to_int(element, cell);
}

/// False if the number would change.
static bool convert(const Element *from, const Element *to, uint64_t *cell) {
  if (mlirTypeEqual(from->type, to->type))
    return true;
  long double number = number_of(from, *cell);
  if (to->is_float) {
    *cell = element_from_double(to, (double)number);
    return isnan(number) ? to->has_nan : number_of(to, *cell) == number;
  }
  if (!(number >= INT64_MIN && number <= UINT64_MAX))
    return false;
  *cell = number < 0 ? element_from_int(to, (int64_t)number) : (uint64_t)number & element_mask(to);
  bool is_signless = !to->is_index && mlirIntegerTypeIsSignless(to->type);
  return number_of(to, *cell) == number || (is_signless && *cell == number);
}

static bool refuse_number(const Value *value, const Array *array, int64_t index, uint64_t cell,
                          const char *path, GError **error) {
  g_autoptr(GString) number = g_string_new(NULL);
  element_append(number, &array->number, cell, true);
  g_autofree char *place = value_cell_name(value, index);
  g_autofree char *type = type_text(value->element.type);
  return fail(error, FAILURE_USAGE,
              "%s%s is %s, which %s cannot hold exactly; convert the array with astype", path,
              place, number->str, type);
}

bool npy_read(Value *value, const char *path, bool is_result, GArray *cells, GError **error) {
  const char *role = is_result ? "a result" : "an argument";
  g_autofree char *expanded = file_expand_home(path);
  g_autoptr(GBytes) file = file_read(expanded, error);
  if (!file)
    return false;
  g_auto(Array) array = {0};
  const char *fault = read_header(&array, span_of_bytes(file), mlirTypeGetContext(value->type));
  if (fault)
    return fail(error, FAILURE_USAGE, "%s %s", path, fault);
  g_autofree char *type = type_text(value->type);
  if (!take_shape(value, array.shape))
    return fail(error, FAILURE_USAGE, "%s has the shape (%s), which does not fit %s of type %s",
                path, array.shape, role, type);
  int file_parts = array.kind == 'c' ? 2 : 1, parts = value->item.is_complex ? 2 : 1;
  if (file_parts > parts)
    return fail(error, FAILURE_USAGE, "%s has complex numbers, which do not fit %s of type %s",
                path, role, type);
  int64_t count = value_cell_count(value) / parts;
  if (count > (int64_t)array.data.length / array.size / file_parts)
    return fail(error, FAILURE_USAGE, "%s is cut short: it has too few numbers for its shape",
                path);
  if (count > INT_MAX / parts)
    return fail(error, FAILURE_UNSUPPORTED, "%s has more than 2,147,483,647 numbers", path);
  g_array_set_size(cells, count * parts);
  for (int64_t i = 0; i < count * parts; i++) {
    int64_t place = array.is_column_major ? transposed(value, i / parts) : i / parts;
    uint64_t cell = i % parts < file_parts ? load(&array, place * file_parts + i % parts) : 0;
    uint64_t *converted = &g_array_index(cells, uint64_t, i);
    *converted = cell;
    if (!convert(&array.number, &value->element, converted) &&
        !(is_result && value->element.is_float))
      return refuse_number(value, &array, i, cell, path, error);
  }
  return true;
}

/// A float that NumPy lacks becomes a float32, which holds it exactly.
GString *npy_write(const Value *value) {
  enum { HEADER_ALIGNMENT = 64, PREFIX_BYTES = 10 };
  const Element *element = &value->element;
  bool is_widened = element->is_float && element->bits < 32 &&
                    (!mlirTypeIsAF16(element->type) || value->item.is_complex);
  int size = is_widened ? 4 : element_width(element), parts = value->item.is_complex ? 2 : 1;
  bool is_complex = parts == 2 && element->is_float;
  const char *kind = is_complex             ? "c"
                     : element->is_float    ? "f"
                     : element->bits == 1   ? "b"
                     : element->is_unsigned ? "u"
                                            : "i";
  GString *file = g_string_new_len("\x93NUMPY\1\0\0\0", PREFIX_BYTES);
  g_string_append_printf(file, "{'descr': '<%s%d', 'fortran_order': False, 'shape': (", kind,
                         size * (is_complex ? 2 : 1));
  for (int level = 0; level < value_depth(value); level++)
    g_string_append_printf(file, "%" G_GINT64_FORMAT ", ", value_extent(value, level));
  g_string_append(file, parts == 2 && !is_complex ? "2), }" : "), }");
  g_string_append_printf(file, "%*s\n", (int)(-(file->len + 1) % HEADER_ALIGNMENT), "");
  memcpy(file->str + PREFIX_BYTES - 2, &(uint16_t){file->len - PREFIX_BYTES}, 2);
  g_auto(Cells) cells = cells_of(value);
  size_t start = file->len;
  g_string_set_size(file, start + cells_count(&cells) * size);
  for (int64_t i = 0; i < cells_count(&cells); i++) {
    uint64_t cell = cells_get(&cells, i);
    if (is_widened)
      memcpy(&cell, &(float){(float)element_to_double(element, cell)}, sizeof(float));
    else if (*kind == 'i')
      cell = element_to_int(element, cell);
    array_set(file->str + start, size, i, cell);
  }
  return file;
}
