#include "lib/worker/values/element.h"

#include <math.h>
#include <mlir-c/BuiltinTypes.h>

/// Which bit patterns of a float are not finite numbers.
typedef enum { IEEE, NAN_IS_ALL_ONES, NAN_IS_NEGATIVE_ZERO, ALL_FINITE } Specials;

static const struct {
  bool (*matches)(MlirType);
  int precision, bias;
  Specials specials;
} float_formats[] = {
    {mlirTypeIsAF64, 53, 1023, IEEE},
    {mlirTypeIsAF32, 24, 127, IEEE},
    {mlirTypeIsAF16, 11, 15, IEEE},
    {mlirTypeIsABF16, 8, 127, IEEE},
    {mlirTypeIsAFloat8E5M2, 3, 15, IEEE},
    {mlirTypeIsAFloat8E4M3, 4, 7, IEEE},
    {mlirTypeIsAFloat8E3M4, 5, 3, IEEE},
    {mlirTypeIsAFloat8E4M3FN, 4, 7, NAN_IS_ALL_ONES},
    {mlirTypeIsAFloat8E8M0FNU, 1, 127, NAN_IS_ALL_ONES},
    {mlirTypeIsAFloat8E5M2FNUZ, 3, 16, NAN_IS_NEGATIVE_ZERO},
    {mlirTypeIsAFloat8E4M3FNUZ, 4, 8, NAN_IS_NEGATIVE_ZERO},
    {mlirTypeIsAFloat8E4M3B11FNUZ, 4, 11, NAN_IS_NEGATIVE_ZERO},
    {mlirTypeIsAFloat6E2M3FN, 4, 1, ALL_FINITE},
    {mlirTypeIsAFloat6E3M2FN, 3, 3, ALL_FINITE},
    {mlirTypeIsAFloat4E2M1FN, 2, 1, ALL_FINITE},
};

static bool init_float(Element *element) {
  for (size_t i = 0; i < G_N_ELEMENTS(float_formats); i++) {
    if (!float_formats[i].matches(element->type))
      continue;
    Specials specials = float_formats[i].specials;
    element->is_float = true;
    // f8E8M0FNU is only an exponent: it has no sign, no zero and no subnormals.
    element->is_unsigned = mlirTypeIsAFloat8E8M0FNU(element->type);
    element->bits = (int)mlirFloatTypeGetWidth(element->type);
    element->precision = float_formats[i].precision;
    element->bias = float_formats[i].bias;
    element->has_infinity = specials == IEEE;
    element->has_nan = specials != ALL_FINITE;
    element->has_negative_zero = specials != NAN_IS_NEGATIVE_ZERO && !element->is_unsigned;
    return true;
  }
  return false;
}

bool element_init(Element *element, MlirType type) {
  *element = (Element){.type = type, .is_index = mlirTypeIsAIndex(type), .bits = 64};
  if (!mlirTypeIsAInteger(type))
    return element->is_index || init_float(element);
  element->is_unsigned = mlirIntegerTypeIsUnsigned(type);
  element->bits = (int)mlirIntegerTypeGetWidth(type);
  return element->bits >= 1 && element->bits <= 64;
}

static uint64_t sign_bit(const Element *element) {
  return element->is_unsigned ? 0 : UINT64_C(1) << (element->bits - 1);
}

static bool nan_is_negative_zero(const Element *element) {
  return !element->has_negative_zero && !element->is_unsigned;
}

uint64_t element_largest(const Element *element) {
  uint64_t ones = element_mask(element) & ~sign_bit(element);
  if (element->has_infinity)
    return ones - (UINT64_C(1) << (element->precision - 1));
  return element->has_nan && !nan_is_negative_zero(element) ? ones - 1 : ones;
}

static uint64_t quiet_nan(const Element *element) {
  if (!element->has_nan)
    return 0;
  if (nan_is_negative_zero(element))
    return sign_bit(element);
  uint64_t past_finite = element_largest(element) + 1;
  return element->has_infinity ? past_finite | 1U << (element->precision - 2) : past_finite;
}

typedef union {
  uint64_t cell;
  double f64;
  float f32;
} Bits;

double element_to_double(const Element *element, uint64_t cell) {
  if (element->bits >= 32)
    return element->bits == 64 ? (Bits){cell}.f64 : (Bits){cell}.f32;
  if (cell == sign_bit(element) && nan_is_negative_zero(element))
    return NAN;
  double sign = cell & sign_bit(element) ? -1 : 1;
  uint64_t magnitude = cell & ~sign_bit(element), largest = element_largest(element);
  if (magnitude > largest)
    return copysign(element->has_infinity && magnitude == largest + 1 ? INFINITY : NAN, sign);
  int stored = element->precision - 1, exponent = (int)(magnitude >> stored);
  if (!exponent && !element->is_unsigned)
    return sign * ldexp((double)magnitude, 1 - element->bias - stored);
  uint64_t hidden = UINT64_C(1) << stored;
  return sign * ldexp((double)(hidden + magnitude % hidden), exponent - element->bias - stored);
}

/// The bits of a finite magnitude, as if the exponent had no upper limit.
static uint64_t round_magnitude(const Element *element, double magnitude) {
  int stored = element->precision - 1, least = !element->is_unsigned - element->bias;
  int exponent = magnitude > 0 ? MAX(ilogb(magnitude), least) : least;
  // The hidden bit adds one to the exponent, and so does a significand that rounds up to two.
  int64_t significand = llrint(ldexp(magnitude, stored - exponent));
  return MAX((exponent + element->bias - 1) * (INT64_C(1) << stored) + significand, 0);
}

uint64_t element_from_double(const Element *element, double number) {
  if (element->bits == 64)
    return (Bits){.f64 = number}.cell;
  if (element->bits == 32) {
    Bits single = {0};
    single.f32 = (float)number;
    return single.cell;
  }
  uint64_t sign = signbit(number) ? sign_bit(element) : 0;
  if (isnan(number))
    return element->has_nan ? sign | quiet_nan(element) : 0;
  uint64_t limit = element_largest(element) + element->has_infinity;
  uint64_t magnitude = isinf(number) ? limit : round_magnitude(element, fabs(number));
  return magnitude || element->has_negative_zero ? sign | MIN(magnitude, limit) : 0;
}

int64_t element_to_int(const Element *element, uint64_t cell) {
  return (int64_t)((cell ^ sign_bit(element)) - sign_bit(element));
}

uint64_t element_from_int(const Element *element, int64_t number) {
  return (uint64_t)number & element_mask(element);
}

static void append_float(GString *text, const Element *element, uint64_t cell, bool exact) {
  double number = element_to_double(element, cell);
  bool is_double = element->bits == 64;
  if (exact && isnan(number))
    number = NAN;
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  EACH_STRING (format, is_double ? STRINGS("%e", "%.14e", "%.15e", "%.16e")
                                 : STRINGS("%e", "%.7e", "%.8e")) {
    g_ascii_formatd(digits, sizeof digits, format, number);
    if (!(exact || is_double) || element_from_double(element, g_ascii_strtod(digits, NULL)) == cell)
      break;
  }
  g_string_append(text, digits);
}

void element_append(GString *text, const Element *element, uint64_t cell, bool exact) {
  if (element->is_float)
    append_float(text, element, cell, exact);
  else if (element->bits == 1)
    g_string_append(text, cell ? "true" : "false");
  else if (element->is_unsigned)
    g_string_append_printf(text, "%" G_GUINT64_FORMAT, cell);
  else
    g_string_append_printf(text, "%" G_GINT64_FORMAT, element_to_int(element, cell));
}

char *element_text(const Element *element, uint64_t cell) {
  GString *text = g_string_new(NULL);
  element_append(text, element, cell, true);
  return g_string_free(text, false);
}
