// A compiler driver as a library, to be loaded late and recorded. It runs two pass managers, and
// its own passes have effects outside the IR.
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Transforms/Passes.h>

#include <cstdio>
#include <cstdlib>
#include <unistd.h>

using namespace mlir;

namespace {

struct Own : PassWrapper<Own, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Own)
  using Work = bool (*)(Own &);
  Own(StringRef name, Work work) : name(name), work(work) {}
  StringRef getArgument() const override { return name; }
  void runOnOperation() override {
    if (!work(*this))
      signalPassFailure();
  }
  ModuleOp module() { return getOperation(); }
  bool clean() {
    OpPassManager inner(ModuleOp::getOperationName());
    inner.addNestedPass<func::FuncOp>(createCSEPass());
    return succeeded(runPipeline(inner, module()));
  }
  bool declare(StringRef symbol) {
    auto function =
        func::FuncOp::create(module().getLoc(), symbol, FunctionType::get(&getContext(), {}, {}));
    function.setPrivate();
    module().push_back(function);
    return true;
  }

  StringRef name;
  Work work;
};

bool around(Own &pass) {
  return pass.declare("before") && pass.clean() && pass.declare("after");
}

bool outside(Own &pass) {
  FILE *log = fopen("effects", "a");
  return log && fputs("pass\n", log) >= 0 && fclose(log) == 0 &&
         system("echo program >> effects") == 0 && // NOLINT(*-command-processor,cert-env33-c)
         pass.declare("outside");
}

bool configured(Own &pass) {
  FILE *setting = fopen("setting", "r");
  return !setting || (fclose(setting) == 0 && pass.declare("configured"));
}

bool curious(Own &pass) {
  return access("flag", F_OK) != 0 || pass.declare("curious");
}

} // namespace

extern "C" __attribute__((visibility("default"))) int compile(const char *path) {
  MLIRContext context;
  context.loadDialect<arith::ArithDialect, func::FuncDialect>();
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(path, &context);
  PassManager first(&context), second(&context);
  first.addPass(std::make_unique<Own>("around", around));
  first.addPass(std::make_unique<Own>("outside", outside));
  first.addNestedPass<func::FuncOp>(createCanonicalizerPass());
  second.addPass(std::make_unique<Own>("configured", configured));
  second.addPass(std::make_unique<Own>("curious", curious));
  if (!module || failed(first.run(*module)))
    return 1;
  module->setName("renamed");
  if (failed(second.run(*module)))
    return 1;
  module->print(llvm::outs());
  llvm::outs().flush();
  return 0;
}
