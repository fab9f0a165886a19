#include "lib/worker/mlir/Drivers.h"

#include <llvm/ExecutionEngine/JITEventListener.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/TargetSelect.h>
#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Support.h>
#include <mlir/Debug/Counter.h>
#include <mlir/ExecutionEngine/JitRunner.h>
#include <mlir/IR/AsmState.h>
#include <mlir/InitAllTranslations.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Support/Timing.h>
#include <mlir/Target/LLVMIR/Dialect/All.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>
#include <mlir/Tools/mlir-translate/MlirTranslateMain.h>

using namespace mlir;

static int count(const char *const *words) {
  int result = 0;
  while (words[result])
    ++result;
  return result;
}

bool mlirshOptParseFlags(const char *const *words) {
  static DialectRegistry forPlugins;
  MlirOptMainConfig::registerCLOptions(forPlugins);
  registerAsmPrinterCLOptions();
  registerMLIRContextCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  tracing::DebugCounter::registerCLOptions();
  return llvm::cl::ParseCommandLineOptions(count(words), words, "", &llvm::errs());
}

int mlirshOptMain(MlirContext context, MlirStringRef text, MlirStringRef name, int resultFd) {
  DialectRegistry registry;
  unwrap(context)->getDialectRegistry().appendTo(registry);
  // Passes print to llvm::outs(), and mlir-opt's result shares that stream unless it has -o.
  llvm::raw_fd_ostream file(resultFd, false);
  llvm::raw_ostream &out = resultFd == fileno(stdout) ? llvm::outs() : file;
  return asMainReturnCode(
      MlirOptMain(out, llvm::MemoryBuffer::getMemBufferCopy(unwrap(text), unwrap(name)), registry,
                  MlirOptMainConfig::createFromCLOptions()));
}

int mlirshTranslateMain(const char *const *words) {
  registerAllTranslations();
  return failed(mlirTranslateMain(count(words), const_cast<char **>(words), "mlir-translate"));
}

void mlirshRunnerPrepare() {
  llvm::JITEventListener::createPerfJITEventListener();
}

int mlirshRunnerMain(const char *const *words) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  DialectRegistry registry;
  registerAllToLLVMIRTranslations(registry);
  return JitRunnerMain(count(words), const_cast<char **>(words), registry);
}
