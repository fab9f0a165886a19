#include "include/mlirsh.h"

int main(int argc, char **argv) {
  return mlirshMain(argc, argv, (MlirDialectRegistry){NULL});
}
