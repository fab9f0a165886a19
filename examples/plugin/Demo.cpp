// A dialect with one op, and a pass that lowers it, in one plugin:
//   mlirsh --load-dialect-plugin=libdemo.so --load-pass-plugin=libdemo.so demo.mlir
#include <llvm/Support/Debug.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/IR/DialectImplementation.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Tools/Plugins/DialectPlugin.h>
#include <mlir/Tools/Plugins/PassPlugin.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

#define DEBUG_TYPE "demo"

#ifndef DEMO_FACTOR
#define DEMO_FACTOR 2
#endif

using namespace mlir;

namespace demo {

/// `"demo.scale"(%x) : (i32) -> i32` multiplies an integer by a factor that its lowering chooses.
struct ScaleOp : Op<ScaleOp, OpTrait::OneOperand, OpTrait::OneResult> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ScaleOp)
  using Op::Op;
  static StringRef getOperationName() { return "demo.scale"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
};

struct DemoDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DemoDialect)
  explicit DemoDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<DemoDialect>()) {
    addOperations<ScaleOp>();
  }
  static StringRef getDialectNamespace() { return "demo"; }
};

struct ScaleToMultiply : RewritePattern {
  ScaleToMultiply(MLIRContext *context, int factor)
      : RewritePattern(ScaleOp::getOperationName(), 1, context), factor(factor) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    LLVM_DEBUG(llvm::dbgs() << "scaling by " << factor << "\n");
    Value input = op->getOperand(0);
    Value constant = rewriter.createOrFold<arith::ConstantOp>(
        op->getLoc(), rewriter.getIntegerAttr(input.getType(), factor));
    rewriter.replaceOpWithNewOp<arith::MulIOp>(op, input, constant);
    return success();
  }

  int factor;
};

struct ExpandScalePass : PassWrapper<ExpandScalePass, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ExpandScalePass)
  ExpandScalePass() = default;
  ExpandScalePass(const ExpandScalePass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "expand-scale"; }
  StringRef getDescription() const override { return "Turn demo.scale into a multiplication"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect>();
  }

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<ScaleToMultiply>(&getContext(), factor);
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns))))
      signalPassFailure();
  }

  Option<int> factor{*this, "factor", llvm::cl::desc("What to multiply by"),
                     llvm::cl::init(DEMO_FACTOR)};
};

} // namespace demo

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "demo", "1",
          [](DialectRegistry *registry) { registry->insert<demo::DemoDialect>(); }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "demo", "1", [] { PassRegistration<demo::ExpandScalePass>(); }};
}
