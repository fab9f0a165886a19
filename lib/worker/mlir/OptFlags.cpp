#include "lib/worker/mlir/OptFlags.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SourceMgr.h>
#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Pass.h>
#include <mlir/CAPI/Support.h>
#include <mlir/IR/AsmState.h>
#include <mlir/IR/Diagnostics.h>

#include "lib/worker/mlir/Versions.h"

using namespace mlir;

bool mlirshParseFlags(const char *const *flags) {
  registerAsmPrinterCLOptions();
  registerPassManagerCLOptions();
  SmallVector<const char *> words{"mlirsh"};
  for (; *flags; ++flags)
    words.push_back(*flags);
  return llvm::cl::ParseCommandLineOptions(static_cast<int>(words.size()), words.data(), "",
                                           &llvm::errs());
}

bool mlirshPassManagerApplyFlags(MlirPassManager manager) {
  return succeeded(applyPassManagerCLOptions(*unwrap(manager)));
}

void mlirshOpPrintingFlagsPrintValueUsers(MlirOpPrintingFlags flags) {
  unwrap(flags)->printValueUsers();
}

void mlirshOpPrintingFlagsPrintUniqueIds(MlirOpPrintingFlags flags) {
  unwrap(flags)->printUniqueSSAIDs();
}

bool mlirshHandleDiagnostics(MlirContext context, MlirStringRef text, MlirStringRef name,
                             MlirshDiagnosticsMode mode, void (*action)(void *), void *userData) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(unwrap(text), unwrap(name)), {});
  if (mode == MlirshPrintDiagnostics) {
    SourceMgrDiagnosticHandler printer(sources, unwrap(context));
    action(userData);
    return true;
  }
  unwrap(context)->printOpOnDiagnostic(false);
  auto handler =
      mlirsh::makeDiagnosticVerifier(sources, unwrap(context), mode != MlirshVerifyDiagnostics);
  if (!handler)
    return false;
  action(userData);
  return succeeded(handler->verify());
}
