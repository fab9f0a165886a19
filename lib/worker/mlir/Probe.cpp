#include "lib/worker/mlir/Probe.h"

#include <mlir/Analysis/DataFlow/ConstantPropagationAnalysis.h>
#include <mlir/Analysis/DataFlow/DeadCodeAnalysis.h>
#include <mlir/CAPI/IR.h>
#include <mlir/IR/BuiltinDialect.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/Transforms/DialectConversion.h>
#include <mlir/Transforms/FoldUtils.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>
#include <mlir/Transforms/WalkPatternRewriteDriver.h>

using namespace mlir;

static OwningOpRef<ModuleOp> emptyModule(MlirContext context) {
  return ModuleOp::create(UnknownLoc::get(unwrap(context)));
}

/// Adds a cast to the type that its operand already has, which folds.
static Operation *addIdleCast(ModuleOp module) {
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  OperationState state(module.getLoc(), UnrealizedConversionCastOp::getOperationName());
  state.addTypes(builder.getIndexType());
  state.addOperands(builder.create(state)->getResults());
  return builder.create(state);
}

void mlirshProbePattern(MlirContext context) {
  auto module = emptyModule(context);
  addIdleCast(*module);
  RewritePatternSet patterns(unwrap(context));
  patterns.add(+[](UnrealizedConversionCastOp op, PatternRewriter &rewriter) {
    rewriter.modifyOpInPlace(op, [&] { op->setAttr("seen", rewriter.getUnitAttr()); });
    return success();
  });
  walkAndApplyPatterns(*module, std::move(patterns));
}

void mlirshProbeFold(MlirContext context) {
  auto module = emptyModule(context);
  (void)OperationFolder(unwrap(context)).tryToFold(addIdleCast(*module));
}

void mlirshProbeFoldWithOperands(MlirContext context) {
  auto module = emptyModule(context);
  addIdleCast(*module);
  DataFlowSolver solver;
  solver.load<dataflow::DeadCodeAnalysis>();
  solver.load<dataflow::SparseConstantPropagation>();
  (void)solver.initializeAndRun(*module);
}

void mlirshProbeGreedy(MlirContext context) {
  auto module = emptyModule(context);
  addIdleCast(*module);
  (void)applyPatternsGreedily(module->getBodyRegion(), {});
}

void mlirshProbeConversion(MlirContext context) {
  auto module = emptyModule(context);
  (void)applyPartialConversion(*module, ConversionTarget(*unwrap(context)), {});
}

void mlirshProbeMakeOp(MlirContext context) {
  MLIRContext *scratch = unwrap(context);
  OperationState state(UnknownLoc::get(scratch), UnrealizedConversionCastOp::getOperationName());
  OpBuilder(scratch).create(state)->destroy();
}

void mlirshProbeMakeType(MlirContext context) {
  FunctionType::get(unwrap(context), {}, {});
}

void mlirshProbeMakeAttribute(MlirContext context) {
  ArrayAttr::get(unwrap(context), {});
}

void mlirshProbeFindDialect(MlirContext context) {
  // To apply an extension, MLIR asks for each dialect that it needs.
  DialectRegistry registry;
  registry.addExtension(+[](MLIRContext *, BuiltinDialect *) {});
  registry.applyExtensions(unwrap(context));
}
