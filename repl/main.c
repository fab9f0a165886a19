#include <unistd.h>

#include "include/mlirsh.h"

int main(int argc, char **argv) {
  int status = mlirshMain(argc, argv, (MlirDialectRegistry){NULL});
#ifndef MLIRSH_SANITIZED // The leak check runs at exit.
  _exit(status);         // All is written. LLVM's thousands of static destructors only cost time.
#endif
  return status;
}
