// Passes that go wrong on purpose, so that no test depends on a bug in MLIR. The pass faulty-NAME
// acts on ops that have the attribute faulty.NAME, and leaves all other IR alone.
#include <csignal>
#include <cstdlib>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/IR/DialectResourceBlobManager.h>
#include <mlir/IR/Matchers.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Tools/Plugins/PassPlugin.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>
#include <mlir/Transforms/WalkPatternRewriteDriver.h>
#include <unistd.h>
#include <vector>

using namespace mlir;

namespace faulty {

// NOLINTBEGIN(bugprone-crtp-constructor-accessibility): each base has many derived passes.

/// Calls `Self::strike` on the first op that has the pass's attribute.
template <typename Self, typename Anchor = func::FuncOp>
struct Fault : PassWrapper<Self, OperationPass<Anchor>> {
  StringRef getArgument() const override { return Self::argument; }
  StringRef getDescription() const override { return "Go wrong on purpose"; }

  void runOnOperation() override {
    std::string attribute = ("faulty." + getArgument().drop_front(strlen("faulty-"))).str();
    Operation *root = this->getOperation();
    Operation *trigger = nullptr;
    root->walk([&](Operation *op) {
      if (!trigger && op->hasAttr(attribute))
        trigger = op;
    });
    if (trigger)
      static_cast<Self *>(this)->strike(trigger);
  }
};

struct Crash : Fault<Crash> {
  static constexpr const char *argument = "faulty-crash";
  Crash() = default;
  Crash(const Crash &other) : Fault(other) {}
  void strike(Operation *) {
    raise(number);
    raise(number); // The crash handler of an older LLVM returns from the first.
  }
  Option<int> number{*this, "signal", llvm::cl::desc("Its number"), llvm::cl::init(SIGFPE)};
};

struct Exit : Fault<Exit> {
  static constexpr const char *argument = "faulty-exit";
  void strike(Operation *) { exit(3); }
};

struct Environment : Fault<Environment> {
  static constexpr const char *argument = "faulty-environment";
  void strike(Operation *) {
    if (system("env") != 0) // NOLINT(bugprone-command-processor): starting a program is the point.
      signalPassFailure();
  }
};

struct Hang : Fault<Hang, void> {
  static constexpr const char *argument = "faulty-hang";
  void strike(Operation *) {
    for (;;)
      pause();
  }
};

/// Stops at 4 GiB, so that a limit which does not work fails a test and spares the machine.
struct Memory : Fault<Memory> {
  static constexpr const char *argument = "faulty-memory";
  void strike(Operation *) {
    while (eaten.size() < 4096)
      eaten.emplace_back(1 << 20, 'x');
  }
  std::vector<std::string> eaten;
};

/// Asks for more at once than any machine has.
struct Allocate : Fault<Allocate> {
  static constexpr const char *argument = "faulty-allocate";
  void strike(Operation *) { room.reserve(size_t{1} << 50); }
  std::vector<char> room;
};

struct Fail : Fault<Fail> {
  static constexpr const char *argument = "faulty-fail";
  void strike(Operation *op) {
    op->emitOpError("is refused on purpose");
    signalPassFailure();
  }
};

/// Hoists the op out of its parent, away from the values that it uses.
struct Invalid : Fault<Invalid> {
  static constexpr const char *argument = "faulty-invalid";
  void strike(Operation *op) {
    if (getOperation()->isProperAncestor(op->getParentOp()))
      op->moveBefore(op->getParentOp());
  }
};

/// Gives the function one more argument. It stays valid by itself, but calls to it do not.
struct Signature : Fault<Signature> {
  static constexpr const char *argument = "faulty-signature";
  void strike(Operation *op) {
    auto function = getOperation();
    function.front().insertArgument(0U, IndexType::get(&getContext()), op->getLoc());
    function.setType(FunctionType::get(&getContext(), function.front().getArgumentTypes(),
                                       function.getResultTypes()));
  }
};

/// Gives a resource other bytes, under the same handle.
struct Reweigh : Fault<Reweigh> {
  static constexpr const char *argument = "faulty-reweigh";
  void strike(Operation *op) {
    {
      MLIRContext freed;
    }
    auto handle = op->getAttrOfType<DenseResourceElementsAttr>("value").getRawHandle();
    if (op->hasAttr("faulty.in_place")) {
      handle.getBlob()->getMutableData().back()++;
      return;
    }
    std::vector<char> bytes = handle.getBlob()->getData().vec();
    bytes.back()++;
    handle.getResource()->setBlob(HeapAsmResourceBlob::allocateAndCopyWithAlign(bytes, 1));
  }
};

/// Its verifier crashes on the attribute faulty.poison.
struct FaultyDialect : Dialect {
  explicit FaultyDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<FaultyDialect>()) {}
  static StringRef getDialectNamespace() { return "faulty"; }

  LogicalResult verifyOperationAttribute(Operation *, NamedAttribute attribute) override {
    if (attribute.getName() == "faulty.poison")
      raise(SIGSEGV);
    return success();
  }
};

struct Verifier : Fault<Verifier> {
  static constexpr const char *argument = "faulty-verifier";
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<FaultyDialect>();
  }
  void strike(Operation *op) { op->setAttr("faulty.poison", UnitAttr::get(&getContext())); }
};

/// Turns an addition into a subtraction, with no pattern.
struct Miscompile : Fault<Miscompile> {
  static constexpr const char *argument = "faulty-miscompile";
  void strike(Operation *op) {
    if (auto add = dyn_cast<arith::AddIOp>(op))
      IRRewriter(op).replaceOpWithNewOp<arith::SubIOp>(op, add.getLhs(), add.getRhs());
  }
};

/// Right: x * 2 is x + x.
struct DoubleToAdd : OpRewritePattern<arith::MulIOp> {
  using OpRewritePattern::OpRewritePattern;
  LogicalResult matchAndRewrite(arith::MulIOp op, PatternRewriter &rewriter) const override {
    APInt factor;
    if (!matchPattern(op.getRhs(), m_ConstantInt(&factor)) || factor != 2)
      return failure();
    rewriter.replaceOpWithNewOp<arith::AddIOp>(op, op.getLhs(), op.getLhs());
    return success();
  }
};

/// Right: x + x is x << 1.
struct AddToShift : OpRewritePattern<arith::AddIOp> {
  using OpRewritePattern::OpRewritePattern;
  LogicalResult matchAndRewrite(arith::AddIOp op, PatternRewriter &rewriter) const override {
    if (op.getLhs() != op.getRhs() || !op.getType().isInteger(64))
      return failure();
    Value one =
        rewriter.createOrFold<arith::ConstantOp>(op.getLoc(), rewriter.getI64IntegerAttr(1));
    rewriter.replaceOpWithNewOp<arith::ShLIOp>(op, op.getLhs(), one);
    return success();
  }
};

/// Wrong: x + y is not x - y.
struct AddToSubtract : OpRewritePattern<arith::AddIOp> {
  using OpRewritePattern::OpRewritePattern;
  LogicalResult matchAndRewrite(arith::AddIOp op, PatternRewriter &rewriter) const override {
    if (!op->hasAttr("faulty.patterns"))
      return failure();
    rewriter.replaceOpWithNewOp<arith::SubIOp>(op, op.getLhs(), op.getRhs());
    return success();
  }
};

/// Right, but it undoes DoubleToAdd.
struct AddToDouble : OpRewritePattern<arith::AddIOp> {
  using OpRewritePattern::OpRewritePattern;
  LogicalResult matchAndRewrite(arith::AddIOp op, PatternRewriter &rewriter) const override {
    if (op.getLhs() != op.getRhs() || !op.getType().isInteger(64))
      return failure();
    Value two =
        rewriter.createOrFold<arith::ConstantOp>(op.getLoc(), rewriter.getI64IntegerAttr(2));
    rewriter.replaceOpWithNewOp<arith::MulIOp>(op, op.getLhs(), two);
    return success();
  }
};

/// Invalid: the operands no longer have the type of the result.
struct NarrowResult : OpRewritePattern<arith::AddIOp> {
  using OpRewritePattern::OpRewritePattern;
  LogicalResult matchAndRewrite(arith::AddIOp op, PatternRewriter &rewriter) const override {
    if (!op->hasAttr("faulty.narrow") || op.getType().isInteger(7))
      return failure();
    rewriter.modifyOpInPlace(op, [&] { op.getResult().setType(rewriter.getIntegerType(7)); });
    return success();
  }
};

template <typename... Each> LogicalResult rewrite(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  patterns.add<Each...>(root->getContext());
  return applyPatternsGreedily(root, std::move(patterns));
}

template <typename Self, typename... Each> struct Rewriting : Fault<Self> {
  void strike(Operation *) {
    if (failed(rewrite<Each...>(this->getOperation())))
      this->signalPassFailure();
  }
};

struct Patterns : Rewriting<Patterns, DoubleToAdd, AddToSubtract, AddToShift> {
  static constexpr const char *argument = "faulty-patterns";
};

struct Narrow : Rewriting<Narrow, DoubleToAdd, NarrowResult> {
  static constexpr const char *argument = "faulty-narrow";
};

struct Cycle : Rewriting<Cycle, DoubleToAdd, AddToDouble> {
  static constexpr const char *argument = "faulty-cycle";
};

/// Hangs, crashes or fails, as its op says.
struct Misbehave : OpRewritePattern<arith::AddIOp> {
  using OpRewritePattern::OpRewritePattern;
  LogicalResult matchAndRewrite(arith::AddIOp op, PatternRewriter &) const override {
    auto how = op->getAttrOfType<StringAttr>("faulty.pattern");
    while (how && how == "hang")
      pause();
    if (how && how == "crash")
      raise(SIGKILL);
    if (how && how == "abort")
      abort();
    return how ? op.emitError("is refused on purpose") : failure();
  }
};

struct InPattern : Fault<InPattern> {
  static constexpr const char *argument = "faulty-pattern";
  void strike(Operation *) {
    (void)rewrite<Misbehave, DoubleToAdd>(getOperation());
    signalPassFailure();
  }
};

/// Gives its op an attribute that differs in each process.
struct Chance : Fault<Chance> {
  static constexpr const char *argument = "faulty-chance";
  void strike(Operation *op) {
    op->setAttr("process", Builder(&getContext()).getI32IntegerAttr(getpid()));
  }
};

/// Negates the first operand of each op whose attribute has the value of the option.
struct Negate : Fault<Negate> {
  static constexpr const char *argument = "faulty-negate";
  Negate() = default;
  Negate(const Negate &other) : Fault(other) {}
  void strike(Operation *) {
    getOperation()->walk([&](Operation *op) {
      auto own = op->getAttrOfType<IntegerAttr>("faulty.negate");
      if (own && own.getInt() == mark)
        op->setOperand(0,
                       OpBuilder(op).createOrFold<arith::NegFOp>(op->getLoc(), op->getOperand(0)));
    });
  }
  Option<int> mark{*this, "mark", llvm::cl::desc("That value")};
};

static LogicalResult declineInFunction(arith::AddIOp op, PatternRewriter &rewriter) {
  return rewriter.notifyMatchFailure(op, "it is not my turn");
}

/// Has a pattern of each kind to which MLIR gives no name. None applies.
struct Nameless : Fault<Nameless> {
  static constexpr const char *argument = "faulty-nameless";
  void strike(Operation *) {
    RewritePatternSet patterns(&getContext());
    patterns.add(declineInFunction);
    patterns.insert(+[](arith::AddIOp, PatternRewriter &) { return failure(); });
    patterns.add(std::make_unique<AddToSubtract>(&getContext()));
    (void)applyPatternsGreedily(getOperation(), std::move(patterns));
  }
};

/// Right but for the factor 0: x * 2^n is x << n.
struct MultiplyToShift : OpRewritePattern<arith::MulIOp> {
  using OpRewritePattern::OpRewritePattern;
  LogicalResult matchAndRewrite(arith::MulIOp op, PatternRewriter &rewriter) const override {
    APInt factor;
    if (!op.getType().isIntOrIndex() || !matchPattern(op.getRhs(), m_ConstantInt(&factor)) ||
        !(factor & (factor - 1)).isZero())
      return failure();
    Value count = rewriter.createOrFold<arith::ConstantOp>(
        op.getLoc(), rewriter.getIntegerAttr(op.getType(), factor.countr_zero()));
    rewriter.replaceOpWithNewOp<arith::ShLIOp>(op, op.getLhs(), count);
    return success();
  }
};

/// Right for i32, but it makes a constant of that type for any other too: x - x is 0.
struct SubtractItself : OpRewritePattern<arith::SubIOp> {
  using OpRewritePattern::OpRewritePattern;
  LogicalResult matchAndRewrite(arith::SubIOp op, PatternRewriter &rewriter) const override {
    if (op.getLhs() != op.getRhs())
      return failure();
    rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, rewriter.getI32IntegerAttr(0));
    return success();
  }
};

/// Applies one pattern to each op, and folds nothing.
template <typename Self, typename... Each> struct Peepholes : Fault<Self> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect>();
  }
  void runOnOperation() override {
    RewritePatternSet patterns(&this->getContext());
    patterns.add<Each...>(&this->getContext());
    walkAndApplyPatterns(this->getOperation(), std::move(patterns));
  }
  void strike(Operation *) {}
};

struct Forgetful : Peepholes<Forgetful, MultiplyToShift, SubtractItself> {
  static constexpr const char *argument = "faulty-forgetful";
};

struct Thorough : Peepholes<Thorough, DoubleToAdd, AddToShift> {
  static constexpr const char *argument = "faulty-never";
};

// NOLINTEND(bugprone-crtp-constructor-accessibility)

template <typename... Each> void registerEach() {
  (PassRegistration<Each>(), ...);
}

} // namespace faulty

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  using namespace faulty;
  return {MLIR_PLUGIN_API_VERSION, "faulty", "1",
          registerEach<Nameless, Crash, Exit, Environment, Hang, Memory, Allocate, Fail, Invalid,
                       Signature, Reweigh, Verifier, Miscompile, Patterns, Narrow, Cycle, InPattern,
                       Chance, Negate, Forgetful, Thorough>};
}
