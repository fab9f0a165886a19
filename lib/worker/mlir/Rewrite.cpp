#include "lib/worker/mlir/Rewrite.h"

#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Support.h>
#include <mlir/Rewrite/PatternApplicator.h>

#include "lib/worker/mlir/Patterns.h"
#include "lib/worker/mlir/Replace.h"

using namespace mlir;
using CanApply = function_ref<bool(const Pattern &)>;
using OnFailure = function_ref<void(const Pattern &)>;
using OnSuccess = function_ref<LogicalResult(const Pattern &)>;
using FoldResults = SmallVectorImpl<OpFoldResult>;

REPLACE(LogicalResult, applyPatterns, MLIRSH_APPLY_SYMBOL, PatternApplicator *, Operation *,
        PatternRewriter &, CanApply, OnFailure, OnSuccess);
REPLACE(LogicalResult, foldWith, MLIRSH_FOLD_WITH_SYMBOL, Operation *, ArrayRef<Attribute>,
        FoldResults &);
REPLACE(LogicalResult, fold, MLIRSH_FOLD_SYMBOL, Operation *, FoldResults &);

static const MlirshRewriteHooks *hooks;
static void *hookData;
static bool (*foldFilter)(MlirOperation);
/// A nested legalization finds the listener of the outer one still in place.
static const PatternRewriter *watched;

bool mlirshIsLinkedStatically(void) {
  return MLIRSH_STATIC;
}

void mlirshSetRewriteHooks(const MlirshRewriteHooks *newHooks, void *userData) {
  hooks = newHooks;
  hookData = userData;
  watched = nullptr;
}

void mlirshSetFoldFilter(bool (*mayFold)(MlirOperation)) {
  foldFilter = mayFold;
}

namespace {
struct Listener : RewriterBase::ForwardingListener {
  Listener(OpBuilder::Listener *next, Location location)
      : ForwardingListener(next), location(location) {}

  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint previous) override {
    if (!previous.isSet())
      hooks->created(wrap(op), hookData);
    ForwardingListener::notifyOperationInserted(op, previous);
  }
  void notifyOperationErased(Operation *op) override {
    hooks->erased(wrap(op), hookData);
    ForwardingListener::notifyOperationErased(op);
  }
  void notifyOperationModified(Operation *op) override {
    hooks->modified(wrap(op), hookData);
    ForwardingListener::notifyOperationModified(op);
  }
  void notifyMatchFailure(Location, function_ref<void(Diagnostic &)> explain) override {
    if (!hooks->refused)
      return;
    Diagnostic reason(location, DiagnosticSeverity::Remark);
    explain(reason);
    hooks->refused(wrap(StringRef(reason.str())), hookData);
  }

  Location location;
};
} // namespace

static void offer(const FrozenRewritePatternSet &patterns) {
  static auto *last = new FrozenRewritePatternSet; // The copy keeps its address from being reused.
  if (std::exchange(*last, patterns).impl == patterns.impl)
    return;
  for (const auto &ofOp : patterns.getOpSpecificNativePatterns())
    for (const Pattern *pattern : ofOp.second)
      hooks->offered(mlirshPatternGetName({pattern}), hookData);
  for (const Pattern &pattern : patterns.getMatchAnyOpNativePatterns())
    hooks->offered(mlirshPatternGetName({&pattern}), hookData);
}

LogicalResult applyPatterns(PatternApplicator *applicator, Operation *op, PatternRewriter &rewriter,
                            CanApply canApply, OnFailure onFailure, OnSuccess onSuccess) {
  if (!hooks)
    return applyPatternsReal(applicator, op, rewriter, canApply, onFailure, onSuccess);
  if (hooks->offered)
    offer(applicator->frozenPatternList);
  const PatternRewriter *outer = std::exchange(watched, &rewriter);
  OpBuilder::Listener *previous = rewriter.getListener();
  Listener listener(previous, op->getLoc());
  if (outer != &rewriter)
    rewriter.setListener(&listener);
  // Of MLIR's rewriters, only that of dialect conversion can recover.
  const bool conversion = onSuccess && rewriter.canRecoverFromRewriteFailure();

  auto begin = [&](const Pattern &pattern) {
    if (canApply && !canApply(pattern))
      return false;
    hooks->patternBegin(mlirshPatternGetName({&pattern}), wrap(op), conversion, hookData);
    return true;
  };
  auto fail = [&](const Pattern &pattern) {
    hooks->patternEnd(false, hookData);
    if (onFailure)
      onFailure(pattern);
  };
  auto succeed = [&](const Pattern &pattern) {
    if (onSuccess && failed(onSuccess(pattern)))
      return failure();
    hooks->patternEnd(true, hookData);
    return success();
  };
  LogicalResult result = applyPatternsReal(applicator, op, rewriter, begin, fail, succeed);
  rewriter.setListener(previous);
  watched = outer;
  return result;
}

/// One overload of fold may call the other, so only the outer call reports.
static LogicalResult reportFold(Operation *op, FoldResults &results,
                                function_ref<LogicalResult()> run) {
  if (foldFilter && !op->hasTrait<OpTrait::ConstantLike>() && !foldFilter(wrap(op)))
    return failure();
  if (!hooks)
    return run();
  const MlirshRewriteHooks *active = std::exchange(hooks, nullptr);
  LogicalResult result = run();
  hooks = active;
  if (succeeded(result) && !op->hasTrait<OpTrait::ConstantLike>())
    hooks->folded(wrap(op), results.empty(), hookData);
  return result;
}

LogicalResult foldWith(Operation *op, ArrayRef<Attribute> operands, FoldResults &results) {
  return reportFold(op, results, [&] { return foldWithReal(op, operands, results); });
}

LogicalResult fold(Operation *op, FoldResults &results) {
  return reportFold(op, results, [&] { return foldReal(op, results); });
}
