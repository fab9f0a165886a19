#include "lib/worker/mlir/Demangle.h"

#include <llvm/Demangle/Demangle.h>

char *mlirshDemangleFunction(const char *symbol) {
  llvm::ItaniumPartialDemangler demangler;
  return demangler.partialDemangle(symbol) ? nullptr : demangler.getFunctionName(nullptr, nullptr);
}

char *mlirshDemangleType(const char *type) {
  return llvm::itaniumDemangle(type);
}
