// An *-opt program as a project would have it: MLIR is linked statically, and it knows nothing of
// mlirsh.
#include <mlir-c/RegisterEverything.h>
#include <mlir/CAPI/IR.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlirRegisterAllDialects(wrap(&registry));
  mlirRegisterAllPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "static-opt", registry));
}
