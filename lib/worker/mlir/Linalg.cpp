#include "lib/worker/mlir/Linalg.h"

#include <mlir/CAPI/IR.h>
#include <mlir/Dialect/Linalg/IR/LinalgInterfaces.h>

double mlirshLinalgGetIterations(MlirOperation op) {
  auto structured = mlir::dyn_cast<mlir::linalg::LinalgOp>(unwrap(op));
  if (!structured)
    return -1;
  double iterations = 1;
  for (int64_t size : structured.getStaticLoopRanges()) {
    if (size < 0)
      return -1;
    iterations *= double(size);
  }
  return iterations;
}

MlirAttribute mlirshLinalgGetIndexingMaps(MlirOperation op) {
  auto structured = mlir::dyn_cast<mlir::linalg::LinalgOp>(unwrap(op));
  return wrap(structured ? mlir::Attribute(structured.getIndexingMaps()) : mlir::Attribute());
}
