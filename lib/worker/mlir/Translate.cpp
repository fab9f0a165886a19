#include "lib/worker/mlir/Translate.h"

#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Utils.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Target/Cpp/CppEmitter.h>
#include <mlir/Transforms/ViewOpGraph.h>

#include <mlir/Dialect/SPIRV/IR/SPIRVOps.h>
#include <mlir/Target/SPIRV/Serialization.h>

using namespace mlir;

bool mlirshTranslateToCpp(MlirOperation op, MlirStringCallback write, void *userData) {
  detail::CallbackOstream stream(write, userData);
  // C++ lets no goto pass a declaration.
  bool hasBranches = false;
  unwrap(op)->walk([&](Operation *each) { hasBranches |= each->getNumSuccessors() > 0; });
  return succeeded(emitc::translateToCpp(unwrap(op), stream, hasBranches));
}

bool mlirshSerializeSpirv(MlirOperation op, MlirStringCallback write, void *userData) {
  SmallVector<uint32_t, 0> words;
  if (failed(spirv::serialize(cast<spirv::ModuleOp>(unwrap(op)), words)))
    return false;
  write({reinterpret_cast<const char *>(words.data()), words.size_in_bytes()}, userData);
  return true;
}

bool mlirshPrintOpGraph(MlirOperation op, MlirStringCallback write, void *userData) {
  detail::CallbackOstream stream(write, userData);
  PassManager manager(unwrap(op)->getName());
  manager.enableVerifier(false);
  manager.addPass(createPrintOpGraphPass(stream));
  return succeeded(manager.run(unwrap(op)));
}
