// Adding ops to the IR.
#ifndef MLIRSH_WORKER_IR_BUILD_H
#define MLIRSH_WORKER_IR_BUILD_H

#include "lib/worker/ir/walk.h"

typedef struct {
  const char *name;
  MlirType type; ///< Of the result. If it is null, there is none, unless `infers_types`.
  bool infers_types;
  const MlirValue *operands;
  int count;
  const char *key; ///< The name of `attribute`, if there is one.
  MlirAttribute attribute;
} NewOp;

/// Adds an op before `at`, with that op's location.
MlirOperation op_add(MlirOperation at, NewOp op);
MlirValue value_add(MlirOperation at, NewOp op);

/// The same for a constant, or a splat, of the dialect that suits `at`. Null if the type has none.
MlirValue constant_add(MlirOperation at, MlirType type, int number);

/// A new func.func at the end of `module`. It is private, and has a body if `body` is not null.
MlirOperation function_add(MlirOperation module, const char *name, const GArray *inputs,
                           const GArray *outputs, MlirBlock body);
/// Makes its type follow its entry block and these MlirTypes. Their attributes go.
void function_retype(MlirOperation function, const GArray *results);
/// Calls a function that has no results, before `at`. `values` is an array of MlirValue.
void call_add(MlirOperation at, const char *name, const GArray *values);
/// The MlirType of each MlirValue.
GArray *types_of(const GArray *values);

#endif
