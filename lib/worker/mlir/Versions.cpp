#include "lib/worker/mlir/Versions.h"

#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Support.h>
#include <mlir/Dialect/LLVMIR/LLVMTypes.h>
#include <mlir/IR/IRMapping.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

using namespace mlir;

std::unique_ptr<SourceMgrDiagnosticVerifierHandler>
mlirsh::makeDiagnosticVerifier(llvm::SourceMgr &sources, MLIRContext *context, bool onlyExpected) {
  using Handler = SourceMgrDiagnosticVerifierHandler;
#if LLVM_VERSION_MAJOR < 21
  if (!onlyExpected)
    return std::make_unique<Handler>(sources, context);
  llvm::errs() << "--verify-diagnostics=only-expected needs MLIR 21 or later\n";
  return nullptr;
#else
  return std::make_unique<Handler>(
      sources, context, onlyExpected ? Handler::Level::OnlyExpected : Handler::Level::All);
#endif
}

#if LLVM_VERSION_MAJOR < 22
void mlirOperationSetLocation(MlirOperation op, MlirLocation location) {
  unwrap(op)->setLoc(unwrap(location));
}

/// Making the engine has already run the module's constructors.
void mlirExecutionEngineInitialize(MlirExecutionEngine) {}

MlirGreedyRewriteDriverConfig mlirGreedyRewriteDriverConfigCreate(void) {
  return {new GreedyRewriteConfig};
}

void mlirGreedyRewriteDriverConfigDestroy(MlirGreedyRewriteDriverConfig config) {
  delete static_cast<GreedyRewriteConfig *>(config.ptr);
}

MlirLogicalResult mlirApplyPatternsAndFoldGreedilyWithOp(MlirOperation op,
                                                         MlirFrozenRewritePatternSet patterns,
                                                         MlirGreedyRewriteDriverConfig config) {
  return wrap(applyPatternsGreedily(unwrap(op),
                                    *static_cast<FrozenRewritePatternSet *>(patterns.ptr),
                                    *static_cast<GreedyRewriteConfig *>(config.ptr)));
}
#endif

#if LLVM_VERSION_MAJOR < 21
MlirOperation mlirshOperationClone(MlirOperation op) {
  IRMapping mapping;
  Operation *clone = unwrap(op)->clone(mapping);
  for (auto [original, copy] : mapping.getOperationMap())
    if (!original->isRegistered() && original->getPropertiesStorageSize())
      copy->copyProperties(original->getPropertiesStorage());
  return wrap(clone);
}

intptr_t mlirBlockGetNumPredecessors(MlirBlock block) {
  return std::distance(unwrap(block)->pred_begin(), unwrap(block)->pred_end());
}

MlirBlock mlirBlockGetPredecessor(MlirBlock block, intptr_t position) {
  return wrap(*std::next(unwrap(block)->pred_begin(), position));
}

MlirLocation mlirValueGetLocation(MlirValue value) {
  return wrap(unwrap(value).getLoc());
}

MlirType mlirLLVMFunctionTypeGetReturnType(MlirType type) {
  return wrap(cast<LLVM::LLVMFunctionType>(unwrap(type)).getReturnType());
}

void mlirOpPrintingFlagsPrintNameLocAsPrefix(MlirOpPrintingFlags flags) {
  unwrap(flags)->useNameLocAsPrefix = true;
}

bool mlirLocationIsACallSite(MlirLocation location) {
  return isa<CallSiteLoc>(unwrap(location));
}

MlirLocation mlirLocationCallSiteGetCallee(MlirLocation location) {
  return wrap(cast<CallSiteLoc>(unwrap(location)).getCallee());
}

MlirLocation mlirLocationCallSiteGetCaller(MlirLocation location) {
  return wrap(cast<CallSiteLoc>(unwrap(location)).getCaller());
}

bool mlirLocationIsAFileLineColRange(MlirLocation location) {
  return isa<FileLineColRange>(unwrap(location));
}

MlirIdentifier mlirLocationFileLineColRangeGetFilename(MlirLocation location) {
  return wrap(cast<FileLineColRange>(unwrap(location)).getFilename());
}

int mlirLocationFileLineColRangeGetStartLine(MlirLocation location) {
  return static_cast<int>(cast<FileLineColRange>(unwrap(location)).getStartLine());
}

int mlirLocationFileLineColRangeGetStartColumn(MlirLocation location) {
  return static_cast<int>(cast<FileLineColRange>(unwrap(location)).getStartColumn());
}

bool mlirLocationIsAFused(MlirLocation location) {
  return isa<FusedLoc>(unwrap(location));
}

unsigned mlirLocationFusedGetNumLocations(MlirLocation location) {
  return cast<FusedLoc>(unwrap(location)).getLocations().size();
}

void mlirLocationFusedGetLocations(MlirLocation location, MlirLocation *parts) {
  for (Location part : cast<FusedLoc>(unwrap(location)).getLocations())
    *parts++ = wrap(part);
}

bool mlirLocationIsAName(MlirLocation location) {
  return isa<NameLoc>(unwrap(location));
}

MlirIdentifier mlirLocationNameGetName(MlirLocation location) {
  return wrap(cast<NameLoc>(unwrap(location)).getName());
}

MlirLocation mlirLocationNameGetChildLoc(MlirLocation location) {
  return wrap(cast<NameLoc>(unwrap(location)).getChildLoc());
}
#endif
