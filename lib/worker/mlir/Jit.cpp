#include "lib/worker/mlir/Jit.h"

#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/TargetSelect.h>
#include <mlir/CAPI/ExecutionEngine.h>
#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Support.h>
#include <mlir/ExecutionEngine/OptUtils.h>

using namespace mlir;

MlirExecutionEngine mlirshExecutionEngineCreate(MlirOperation op, const MlirshJitConfig *config,
                                                MlirStringCallback onError, void *userData) {
  auto report = [&](llvm::Error error) {
    onError(wrap(StringRef(llvm::toString(std::move(error)))), userData);
    return MlirExecutionEngine{nullptr};
  };
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmParser();
  llvm::InitializeNativeTargetAsmPrinter();
  auto builder = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!builder)
    return report(builder.takeError());
  // mlir-runner generates code at the default level whatever its -O says.
  auto level =
      config->optLevel < 3 ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::Aggressive;
  if (config->quick)
    level = llvm::CodeGenOptLevel::None;
  auto machine = builder->setCodeGenOptLevel(level).createTargetMachine();
  if (!machine)
    return report(machine.takeError());

  auto optimize = makeOptimizingTransformer(config->optLevel, 0, machine->get());
  auto transform = [&](llvm::Module *module) {
    if (config->rewrite)
      config->rewrite(llvm::wrap(module), config->rewriteData);
    llvm::Error error = optimize(module);
    if (config->finish)
      config->finish(llvm::wrap(module));
    return error;
  };
  std::vector<StringRef> paths;
  for (const char *const *path = config->libraries; path && *path; ++path)
    paths.emplace_back(*path);
  ExecutionEngineOptions options;
  options.transformer = transform;
  options.jitCodeGenOptLevel = level;
  options.sharedLibPaths = paths;
  options.enablePerfNotificationListener = false;
  auto engine = ExecutionEngine::create(unwrap(op), options, std::move(*machine));
  return engine ? wrap(engine->release()) : report(engine.takeError());
}
