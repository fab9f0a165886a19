// A project's own shell.
#include <mlirsh.h>

#include "count_pass.h"

int main(int argc, char **argv) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  // Your dialects go here: mlirDialectHandleInsertDialect(mlirGetDialectHandle__mine__(),
  // registry);
  mlirshRegisterPass(count_pass_new, NULL);
  int status = mlirshMain(argc, argv, registry);
  mlirDialectRegistryDestroy(registry);
  return status;
}
