#include "lib/worker/mlir/Registry.h"

#include <llvm/Support/CommandLine.h>
#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Pass.h>
#include <mlir/CAPI/Support.h>
#include <mlir/IR/OpDefinition.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Target/LLVMIR/Dialect/All.h>
#include <mlir/Tools/Plugins/DialectPlugin.h>
#include <mlir/Tools/Plugins/PassPlugin.h>

#include "lib/worker/mlir/Versions.h"

using namespace mlir;

static const PassRegistryEntry *findEntry(MlirStringRef name) {
  if (const PassRegistryEntry *pipeline = PassPipelineInfo::lookup(unwrap(name)))
    return pipeline;
  return PassInfo::lookup(unwrap(name));
}

/// An op-agnostic pass manager that holds one fresh instance of a registered pass.
static OpPassManager instantiate(MlirStringRef name) {
  OpPassManager manager;
  (void)findEntry(name)->addToPipeline(manager, "", [](const Twine &) { return failure(); });
  return manager;
}

MlirshPassKind mlirshPassLookup(MlirStringRef name) {
  if (PassPipelineInfo::lookup(unwrap(name)))
    return MlirshRegisteredPipeline;
  return PassInfo::lookup(unwrap(name)) ? MlirshRegisteredPass : MlirshNotRegistered;
}

void mlirshPassesForEach(MlirStringCallback callback, void *userData) {
  // The registries are private, but a command-line parser publishes their keys as options.
  auto &options = llvm::cl::getRegisteredOptions();
  auto before = options;
  {
    PassPipelineCLParser parser("", "");
    for (auto &option : options)
      if (findEntry(wrap(mlirsh::optionName(option))))
        callback(wrap(mlirsh::optionName(option)), userData);
  }
  options = std::move(before);
}

MlirStringRef mlirshPassGetDescription(MlirStringRef name) {
  return wrap(findEntry(name)->getPassDescription());
}

void mlirshPassPrintHelp(MlirStringRef name, MlirStringCallback callback, void *userData) {
  // Options print their help only to llvm::outs(), so it is caught in that stream's buffer.
  static char buffer[1 << 18];
  const PassRegistryEntry *entry = findEntry(name);
  llvm::raw_ostream &out = llvm::outs();
  out.SetBuffer(buffer, sizeof buffer);
  entry->printHelpStr(6, entry->getOptionWidth() + name.length + 16);
  callback(mlirStringRefCreate(buffer, out.GetNumBytesInBuffer()), userData);
  out.OutBufCur = out.OutBufStart;
}

void mlirshPassPrintAnchor(MlirStringRef name, MlirStringCallback callback, void *userData) {
  OpPassManager manager = instantiate(name);
  if (!manager.empty())
    callback(wrap(manager.begin()->getOpName().value_or("")), userData);
}

bool mlirshPassCanScheduleOn(MlirStringRef name, MlirContext context, MlirStringRef opName) {
  OpPassManager manager = instantiate(name);
  auto info = RegisteredOperationName::lookup(unwrap(opName), unwrap(context));
  return info && !manager.empty() && manager.begin()->canScheduleOn(*info);
}

void mlirshPassRegister(MlirPass (*create)(void *), void *userData) {
  registerPass([=] { return std::unique_ptr<Pass>(unwrap(create(userData))); });
}

void mlirshRegisterGPUTranslations(MlirDialectRegistry registry) {
  registerAllGPUToLLVMIRTranslations(*unwrap(registry));
}

void mlirshContextForEachDialect(MlirContext context, MlirStringCallback callback, void *userData) {
  for (StringRef name : unwrap(context)->getAvailableDialects())
    callback(wrap(name), userData);
  for (Dialect *dialect : unwrap(context)->getLoadedDialects()) // Such as those from IRDL.
    if (!unwrap(context)->getDialectRegistry().getDialectAllocator(dialect->getNamespace()))
      callback(wrap(dialect->getNamespace()), userData);
}

void mlirshContextForEachAnchor(MlirContext context, MlirStringCallback callback, void *userData) {
  for (RegisteredOperationName name : unwrap(context)->getRegisteredOperations())
    if (name.hasTrait<OpTrait::IsIsolatedFromAbove>())
      callback(wrap(name.getStringRef()), userData);
}

void mlirshContextForEachOp(MlirContext context, MlirStringCallback callback, void *userData) {
  for (RegisteredOperationName name : unwrap(context)->getRegisteredOperations())
    callback(wrap(name.getStringRef()), userData);
}

static bool report(llvm::Error error, MlirStringCallback onError, void *userData) {
  onError(wrap(StringRef(llvm::toString(std::move(error)))), userData);
  return false;
}

bool mlirshLoadPassPlugin(const char *path, MlirStringCallback onError, void *userData) {
  auto plugin = PassPlugin::load(path);
  if (!plugin)
    return report(plugin.takeError(), onError, userData);
  plugin->registerPassRegistryCallbacks();
  return true;
}

bool mlirshLoadDialectPlugin(const char *path, MlirContext context, MlirStringCallback onError,
                             void *userData) {
  auto plugin = DialectPlugin::load(path);
  if (!plugin)
    return report(plugin.takeError(), onError, userData);
  DialectRegistry registry;
  plugin->registerDialectRegistryCallbacks(registry);
  unwrap(context)->appendDialectRegistry(registry);
  return true;
}
