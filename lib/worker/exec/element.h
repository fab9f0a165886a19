// One number of an MLIR type, as it lies in memory.
#ifndef MLIRSH_WORKER_EXEC_ELEMENT_H
#define MLIRSH_WORKER_EXEC_ELEMENT_H

#include <mlir-c/IR.h>

#include "lib/support/base.h"

/// A random index is less than this.
enum { ELEMENT_INDEX_BOUND = 4 };

bool element_is_supported(MlirType type);

size_t element_size(MlirType type);

/// Stores the value of an integer or float attribute.
void element_store(MlirType type, void *at, MlirAttribute number);

/// Small and never zero, so that it serves as a divisor, size or index. An integer is negative only
/// if `is_signed`.
void element_store_random(MlirType type, void *at, GRand *random, bool is_signed);

/// As mlir-runner prints it; an f64, and with `exact` any float, gets the digits that it needs to
/// read back the same.
void element_append(GString *text, MlirType type, const void *at, bool exact);

/// The hexadecimal literal that MLIR takes for a float of this type.
char *element_float_literal(MlirType type, double number);

#endif
