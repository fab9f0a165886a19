// A pass written in C.
#include "count_pass.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#define TEXT mlirStringRefCreateFromCString

static MlirWalkResult count_one(MlirOperation op, void *count) {
  (void)op;
  ++*(int64_t *)count;
  return MlirWalkResultAdvance;
}

static void run(MlirOperation function, MlirExternalPass pass, void *unused) {
  (void)pass;
  (void)unused;
  int64_t count = 0;
  mlirOperationWalk(function, count_one, &count, MlirWalkPreOrder);
  MlirType i64 = mlirIntegerTypeGet(mlirOperationGetContext(function), 64);
  mlirOperationSetDiscardableAttributeByName(function, TEXT("ops"), mlirIntegerAttrGet(i64, count));
}

static void nothing(void *unused) {
  (void)unused;
}

static void *same(void *data) {
  return data;
}

MlirPass count_pass_new(void *unused) {
  static _Alignas(8) char identity;
  return mlirCreateExternalPass(
      mlirTypeIDCreate(&identity), TEXT("CountOps"), TEXT("count-ops"),
      TEXT("Note the number of ops in each function"), TEXT("func.func"), 0, NULL,
      (MlirExternalPassCallbacks){nothing, nothing, NULL, same, run}, unused);
}
