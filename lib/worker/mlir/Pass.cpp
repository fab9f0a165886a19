#include "lib/worker/mlir/Pass.h"

#include <llvm/Support/Debug.h>
#include <llvm/Support/ThreadPool.h>
#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Pass.h>
#include <mlir/CAPI/Support.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassInstrumentation.h>
#include <mlir/Pass/PassManager.h>

// Under NDEBUG the header hides this function behind an empty macro, but LLVM still exports it.
#undef setCurrentDebugTypes
namespace llvm {
void setCurrentDebugTypes(const char **types, unsigned count);
}

using namespace mlir;

bool mlirshOpPassManagerAddRegistered(MlirOpPassManager manager, MlirStringRef name,
                                      MlirStringRef options, MlirStringCallback onError,
                                      void *userData) {
  const PassRegistryEntry *entry = PassPipelineInfo::lookup(unwrap(name));
  if (!entry)
    entry = PassInfo::lookup(unwrap(name));
  auto report = [&](const Twine &message) {
    onError(wrap(StringRef(message.str())), userData);
    return failure();
  };
  if (!entry)
    return succeeded(report("no such pass is registered"));
  unwrap(manager)->setNesting(OpPassManager::Nesting::Implicit);
  return succeeded(entry->addToPipeline(*unwrap(manager), unwrap(options), report));
}

MlirPass mlirshOpPassManagerGetLast(MlirOpPassManager manager) {
  return wrap(unwrap(manager)->empty() ? nullptr : &*std::prev(unwrap(manager)->end()));
}

void mlirshPassManagerLoadDialects(MlirPassManager manager, void (*callback)(MlirDialect, void *),
                                   void *userData) {
  DialectRegistry needed;
  unwrap(manager)->getDependentDialects(needed);
  MLIRContext *context = unwrap(manager)->getContext();
  context->appendDialectRegistry(needed);
  for (StringRef name : needed.getDialectNames())
    callback(wrap(context->getOrLoadDialect(name)), userData);
}

void mlirshPassManagerDump(MlirPassManager manager) {
  unwrap(manager)->dump();
}

namespace {
struct Hooks : PassInstrumentation {
  Hooks(MlirshPassHooks hooks, void *userData) : hooks(hooks), userData(userData) {}

  static bool isAdaptor(Pass *pass) { return pass->getName().ends_with("OpToOpPassAdaptor"); }

  void runBeforePass(Pass *pass, Operation *op) override {
    if (!isAdaptor(pass))
      hooks.before(wrap(pass), wrap(op), userData);
  }
  void after(Pass *pass, Operation *op, bool failed) {
    if (!isAdaptor(pass))
      hooks.after(wrap(pass), wrap(op), failed, userData);
  }
  void runAfterPass(Pass *pass, Operation *op) override { after(pass, op, false); }
  void runAfterPassFailed(Pass *pass, Operation *op) override { after(pass, op, true); }

  MlirshPassHooks hooks;
  void *userData;
};
} // namespace

void mlirshPassManagerAddHooks(MlirPassManager manager, MlirshPassHooks hooks, void *userData) {
  unwrap(manager)->addInstrumentation(std::make_unique<Hooks>(hooks, userData));
}

MlirStringRef mlirshPassGetName(MlirPass pass) {
  StringRef argument = unwrap(pass)->getArgument();
  return wrap(argument.empty() ? unwrap(pass)->getName() : argument);
}

void mlirshContextSetThreads(MlirContext context, unsigned count) {
  static std::unique_ptr<llvm::DefaultThreadPool> pool;
  unwrap(context)->disableMultithreading();
  pool.reset();
  if (count == 1)
    return;
  pool = std::make_unique<llvm::DefaultThreadPool>(llvm::hardware_concurrency(count));
  unwrap(context)->setThreadPool(*pool);
}

void mlirshSetDebugTypes(const char **types, unsigned count) {
  llvm::DebugFlag = count > 0; // An empty list would mean every type.
  llvm::setCurrentDebugTypes(types, count);
}

void mlirshFlushOutput(void) {
  llvm::outs().flush();
}
