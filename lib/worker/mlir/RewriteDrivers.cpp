#include "lib/worker/mlir/RewriteDrivers.h"

#include <mlir/CAPI/IR.h>
#include <mlir/Dialect/Transform/Interfaces/TransformInterfaces.h>
#include <mlir/Transforms/DialectConversion.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

#include "lib/worker/mlir/Replace.h"

using namespace mlir;
using Patterns = const FrozenRewritePatternSet &;
using Ops = ArrayRef<Operation *>;

static const MlirshDriverHooks *hooks;
static void *hookData;
static ConversionTarget *presentTarget;

void mlirshSetDriverHooks(const MlirshDriverHooks *newHooks, void *userData) {
  hooks = newHooks;
  hookData = userData;
  presentTarget = nullptr;
}

void mlirshEndConversion(void) {
  presentTarget->legalOperations.clear();
  presentTarget->legalDialects.clear();
  presentTarget->opRecursiveLegalityFns.clear();
  presentTarget->unknownLegalityFn = [](Operation *) -> std::optional<bool> { return true; };
}

static void reportLegality(const ConversionTarget &target, Ops roots) {
  if (!hooks || !hooks->legality)
    return;
  for (Operation *root : roots)
    root->walk<WalkOrder::PreOrder>([&](Operation *op) {
      auto legal = target.isLegal(op);
      if (legal && legal->isRecursivelyLegal) {
        op->walk([](Operation *each) { hooks->legality(wrap(each), MlirshLegal, hookData); });
        return WalkResult::skip();
      }
      MlirshLegality otherwise = target.isIllegal(op) ? MlirshIllegal : MlirshLegalityUnknown;
      hooks->legality(wrap(op), legal ? MlirshLegal : otherwise, hookData);
      return WalkResult::advance();
    });
}

static void (*transformHook)(MlirOperation, MlirshTransformEvent);
static thread_local const transform::TransformState *presentState;

void mlirshSetTransformHook(void (*hook)(MlirOperation, MlirshTransformEvent)) {
  transformHook = hook;
}

void mlirshForEachTransformHandle(void (*visit)(MlirValue, const MlirOperation *, size_t, void *),
                                  void *userData) {
  for (const auto &scope : presentState->mappings)
    for (const auto &[handle, payload] : scope.second->direct) {
      SmallVector<MlirOperation> ops;
      for (Operation *op : payload)
        if (op)
          ops.push_back(wrap(op));
      if (!presentState->invalidatedHandles.count(handle))
        visit(wrap(handle), ops.data(), ops.size(), userData);
    }
}

static MlirshTransformEvent successOf(const transform::TransformState &state,
                                      transform::TransformOpInterface op) {
  auto isHandle = [](Value value) {
    return isa<transform::TransformHandleTypeInterface>(value.getType());
  };
  auto holdsOps = [&](Value value) {
    return isHandle(value) && !state.getPayloadOps(value).empty();
  };
  auto isConsumed = [&](Value value) { return transform::isHandleConsumed(value, op); };
  if (op->getNumResults() && llvm::all_of(op->getResults(), isHandle) &&
      llvm::none_of(op->getOperands(), isConsumed) && llvm::any_of(op->getOperands(), holdsOps))
    return llvm::any_of(op->getResults(), holdsOps) ? MlirshTransformFoundOps
                                                    : MlirshTransformFoundNothing;
  return MlirshTransformSucceeded;
}

/// `target` is null for the greedy driver.
static LogicalResult drive(const ConversionTarget *target, function_ref<LogicalResult()> run) {
  if (!hooks)
    return run();
  ConversionTarget *outer = std::exchange(presentTarget, const_cast<ConversionTarget *>(target));
  hooks->driverBegin(target, hookData);
  LogicalResult result = run();
  hooks->driverEnd(hookData);
  presentTarget = outer;
  return result;
}

REPLACE(LogicalResult, greedy, MLIRSH_GREEDY_SYMBOL, Region &, Patterns, GreedyRewriteConfig,
        bool *);
LogicalResult greedy(Region &region, Patterns patterns, GreedyRewriteConfig config, bool *changed) {
  return drive(nullptr, [&] { return greedyReal(region, patterns, config, changed); });
}

REPLACE(LogicalResult, greedyOps, MLIRSH_GREEDY_OPS_SYMBOL, Ops, Patterns, GreedyRewriteConfig,
        bool *, bool *);
LogicalResult greedyOps(Ops ops, Patterns patterns, GreedyRewriteConfig config, bool *changed,
                        bool *allErased) {
  return drive(nullptr, [&] { return greedyOpsReal(ops, patterns, config, changed, allErased); });
}

#define REPLACE_CONVERSION(name, symbol, Root)                                                     \
  REPLACE(LogicalResult, name, symbol, Root, const ConversionTarget &, Patterns,                   \
          ConversionConfig);                                                                       \
  LogicalResult name(Root root, const ConversionTarget &target, Patterns patterns,                 \
                     ConversionConfig config) {                                                    \
    return drive(&target, [&] {                                                                    \
      reportLegality(target, root);                                                                \
      return name##Real(root, target, patterns, config);                                           \
    });                                                                                            \
  }
REPLACE_CONVERSION(convertPartly, MLIRSH_PARTIAL_SYMBOL, Operation *)
REPLACE_CONVERSION(convertOpsPartly, MLIRSH_PARTIAL_OPS_SYMBOL, Ops)
REPLACE_CONVERSION(convertFully, MLIRSH_FULL_SYMBOL, Operation *)
REPLACE_CONVERSION(convertOpsFully, MLIRSH_FULL_OPS_SYMBOL, Ops)

REPLACE(bool, isDead, MLIRSH_IS_DEAD_SYMBOL, Operation *);
bool isDead(Operation *op) {
  bool dead = isDeadReal(op);
  if (hooks)
    hooks->checkedDead(wrap(op), dead, hookData);
  return dead;
}

REPLACE(LogicalResult, simplify, MLIRSH_SIMPLIFY_SYMBOL, RewriterBase &, MutableArrayRef<Region>,
        bool);
LogicalResult simplify(RewriterBase &rewriter, MutableArrayRef<Region> regions, bool mergeBlocks) {
  if (hooks)
    hooks->simplifyBegin(hookData);
  LogicalResult changed = simplifyReal(rewriter, regions, mergeBlocks);
  if (hooks)
    hooks->simplifyEnd(succeeded(changed), hookData);
  return changed;
}

REPLACE(DiagnosedSilenceableFailure, applyTransformOp, MLIRSH_TRANSFORM_SYMBOL,
        transform::TransformState *, transform::TransformOpInterface);
DiagnosedSilenceableFailure applyTransformOp(transform::TransformState *state,
                                             transform::TransformOpInterface op) {
  if (hooks)
    hooks->transformBegin(wrap(op.getOperation()), hookData);
  presentState = state;
  if (transformHook)
    transformHook(wrap(op.getOperation()), MlirshTransformBegins);
  DiagnosedSilenceableFailure result = applyTransformOpReal(state, op);
  presentState = state;
  if (transformHook)
    transformHook(wrap(op.getOperation()),
                  result.succeeded() ? successOf(*state, op) : MlirshTransformFailed);
  if (hooks)
    hooks->transformEnd(wrap(op.getOperation()), result.succeeded(), hookData);
  return result;
}
