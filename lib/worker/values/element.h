// One number of an MLIR type. A cell is its raw bits, zero-extended.
#ifndef MLIRSH_WORKER_VALUES_ELEMENT_H
#define MLIRSH_WORKER_VALUES_ELEMENT_H

#include <mlir-c/IR.h>

#include "lib/support/base.h"

typedef struct {
  MlirType type;
  bool is_float, is_index, is_unsigned;
  int bits;
  // The rest describes a float.
  int precision; ///< The bits of its significand, with the hidden one.
  int bias;
  bool has_infinity, has_nan, has_negative_zero;
} Element;

/// False unless the type is index, or an integer or float of 1 to 64 bits that LLVM can hold.
bool element_init(Element *element, MlirType type);

/// The cell with all of its bits set.
static inline uint64_t element_mask(const Element *element) {
  return UINT64_MAX >> (64 - element->bits);
}

/// The bytes that one takes in an array.
static inline int element_width(const Element *element) {
  return element->bits <= 8 ? 1 : element->bits <= 16 ? 2 : element->bits <= 32 ? 4 : 8;
}

static inline uint64_t array_get(const void *array, int width, int64_t index) {
  return width == 4   ? ((const uint32_t *)array)[index]
         : width == 8 ? ((const uint64_t *)array)[index]
         : width == 2 ? ((const uint16_t *)array)[index]
                      : ((const uint8_t *)array)[index];
}

static inline void array_set(void *array, int width, int64_t index, uint64_t cell) {
  memcpy((char *)array + index * width, &cell, width);
}

double element_to_double(const Element *element, uint64_t cell);

/// Rounds to the nearest. A type with no infinity saturates, and one with no NaN takes it as zero.
uint64_t element_from_double(const Element *element, double number);

/// Sign-extended, unless the type is unsigned.
int64_t element_to_int(const Element *element, uint64_t cell);

/// Truncates.
uint64_t element_from_int(const Element *element, int64_t number);

/// The largest finite number.
uint64_t element_largest(const Element *element);

/// As mlir-runner prints it. An f64, and with `exact` any float, gets the digits that it needs to
/// read back the same; with `exact` every NaN is "nan".
void element_append(GString *text, const Element *element, uint64_t cell, bool exact);
/// The same with `exact`, as a new string.
char *element_text(const Element *element, uint64_t cell);

#endif
