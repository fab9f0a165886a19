// An ordinary *-opt program, with two dialects and three passes. It knows nothing of mlirsh.
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>
#include <mlir/Transforms/Passes.h>
#include <mlir/Transforms/WalkPatternRewriteDriver.h>

using namespace mlir;

namespace {
/// x + x becomes x << 1.
struct DoubleByShift : OpRewritePattern<arith::AddIOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(arith::AddIOp op, PatternRewriter &rewriter) const override {
    if (op.getLhs() != op.getRhs() || !op.getType().isIntOrIndex() || op.getType().isInteger(1))
      return rewriter.notifyMatchFailure(op, "not the double of a scalar");
    Value one = rewriter.createOrFold<arith::ConstantOp>(op.getLoc(),
                                                         rewriter.getIntegerAttr(op.getType(), 1));
    rewriter.replaceOpWithNewOp<arith::ShLIOp>(op, op.getLhs(), one);
    return success();
  }
};

struct UseShifts : PassWrapper<UseShifts, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(UseShifts)
  StringRef getArgument() const override { return "use-shifts"; }
  StringRef getDescription() const override { return "Double integers by shifting them"; }

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<DoubleByShift>(&getContext());
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry.insert<arith::ArithDialect, func::FuncDialect>();
  registerPass([] { return createCanonicalizerPass(); });
  registerPass([] { return createCSEPass(); });
  PassRegistration<UseShifts>();
  return asMainReturnCode(MlirOptMain(argc, argv, "my-opt", registry));
}
