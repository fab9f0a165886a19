#include "lib/worker/exec/element.h"

#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

static unsigned bit_width(MlirType type) {
  return mlirTypeIsAIndex(type)   ? 64
         : mlirTypeIsAFloat(type) ? mlirFloatTypeGetWidth(type)
                                  : mlirIntegerTypeGetWidth(type);
}

static unsigned spare_bits(MlirType type) {
  return (64 - bit_width(type)) % 64;
}

bool element_is_supported(MlirType type) {
  return mlirTypeIsAIndex(type) || (mlirTypeIsAInteger(type) && bit_width(type) <= 64) ||
         mlirTypeIsAF16(type) || mlirTypeIsABF16(type) || mlirTypeIsAF32(type) ||
         mlirTypeIsAF64(type);
}

size_t element_size(MlirType type) {
  size_t size = 1;
  while (size * 8 < bit_width(type))
    size *= 2;
  return size;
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

char *element_float_literal(MlirType type, double number) {
  uint64_t bits = 0;
  store_float(type, &bits, number);
  return g_strdup_printf("0x%" G_GINT64_MODIFIER "X", bits);
}

/// With as many digits as it takes to read back the same.
static void append_exactly(GString *text, MlirType type, double number) {
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  bool is_double = mlirTypeIsAF64(type);
  EACH_STRING (format, is_double ? STRINGS("%e", "%.14e", "%.15e", "%.16e")
                                 : STRINGS("%e", "%.7e", "%.8e")) {
    double read = g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, format, number), NULL);
    if ((is_double ? read : (float)read) == number)
      break;
  }
  g_string_append(text, digits);
}

void element_append(GString *text, MlirType type, const void *at, bool exact) {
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
  if (mlirTypeIsAF64(type))
    append_exactly(text, type, cell.f64);
  else if (mlirTypeIsAF32(type) && exact)
    append_exactly(text, type, cell.f32);
  else if (mlirTypeIsAFloat(type)) // Seven digits tell any two floats of 16 bits apart.
    g_string_append_printf(text, "%e", mlirTypeIsAF16(type) ? (double)cell.f16 : cell.f32);
  else if (bit_width(type) == 1)
    g_string_append(text, cell.bits & 1 ? "true" : "false");
  else if (mlirTypeIsAInteger(type) && mlirIntegerTypeIsUnsigned(type))
    g_string_append_printf(text, "%" G_GUINT64_FORMAT, cell.bits << spare >> spare);
  else
    g_string_append_printf(text, "%" G_GINT64_FORMAT, (int64_t)(cell.bits << spare) >> spare);
}

void element_store_random(MlirType type, void *at, GRand *random, bool is_signed) {
  double fraction = g_rand_double(random);
  if (mlirTypeIsAFloat(type))
    store_float(type, at, (floor(fraction * 256) - 127.5) / 64);
  else if (bit_width(type) == 1)
    store_integer(type, at, fraction < 0.5);
  else if (mlirTypeIsAIndex(type))
    store_integer(type, at, 1 + (int)(fraction * (ELEMENT_INDEX_BOUND - 1)));
  else
    store_integer(type, at,
                  (int64_t)(1 + (int)(fraction * 9)) *
                      (is_signed && g_rand_boolean(random) ? -1 : 1));
}

void element_store(MlirType type, void *at, MlirAttribute number) {
  if (mlirTypeIsAFloat(type))
    store_float(type, at, mlirFloatAttrGetValueDouble(number));
  else
    store_integer(type, at, mlirIntegerAttrGetValueInt(number));
}
