// All that differs between the versions of MLIR. The rest of mlirsh is written for the newest, and
// this gives an older one the functions that it lacks. cmake/Versions.cmake is the build's share.
#ifndef MLIRSH_WORKER_MLIR_VERSIONS_H
#define MLIRSH_WORKER_MLIR_VERSIONS_H

#include <llvm/Config/llvm-config.h>
#include <mlir-c/ExecutionEngine.h>
#include <mlir-c/IR.h>
#include <mlir-c/Rewrite.h>

#ifdef __cplusplus
extern "C" {
#endif

#if LLVM_VERSION_MAJOR < 22
void mlirOperationSetLocation(MlirOperation, MlirLocation);
void mlirExecutionEngineInitialize(MlirExecutionEngine);
MlirGreedyRewriteDriverConfig mlirGreedyRewriteDriverConfigCreate(void);
void mlirGreedyRewriteDriverConfigDestroy(MlirGreedyRewriteDriverConfig);
MlirLogicalResult mlirApplyPatternsAndFoldGreedilyWithOp(MlirOperation, MlirFrozenRewritePatternSet,
                                                         MlirGreedyRewriteDriverConfig);
#endif

#if LLVM_VERSION_MAJOR < 21
/// MLIR's own loses the properties of unregistered ops.
#define mlirOperationClone mlirshOperationClone
MlirOperation mlirshOperationClone(MlirOperation);
intptr_t mlirBlockGetNumPredecessors(MlirBlock);
MlirBlock mlirBlockGetPredecessor(MlirBlock, intptr_t position);
MlirLocation mlirValueGetLocation(MlirValue);
MlirType mlirLLVMFunctionTypeGetReturnType(MlirType);
void mlirOpPrintingFlagsPrintNameLocAsPrefix(MlirOpPrintingFlags);
bool mlirLocationIsACallSite(MlirLocation);
MlirLocation mlirLocationCallSiteGetCallee(MlirLocation);
MlirLocation mlirLocationCallSiteGetCaller(MlirLocation);
bool mlirLocationIsAFileLineColRange(MlirLocation);
MlirIdentifier mlirLocationFileLineColRangeGetFilename(MlirLocation);
int mlirLocationFileLineColRangeGetStartLine(MlirLocation);
int mlirLocationFileLineColRangeGetStartColumn(MlirLocation);
bool mlirLocationIsAFused(MlirLocation);
unsigned mlirLocationFusedGetNumLocations(MlirLocation);
void mlirLocationFusedGetLocations(MlirLocation, MlirLocation *parts);
bool mlirLocationIsAName(MlirLocation);
MlirIdentifier mlirLocationNameGetName(MlirLocation);
MlirLocation mlirLocationNameGetChildLoc(MlirLocation);
#endif

#ifdef __cplusplus
}

#include <mlir/IR/Diagnostics.h>

namespace mlirsh {
/// The key of an entry of llvm::cl::getRegisteredOptions().
template <typename Entry> llvm::StringRef optionName(const Entry &entry) {
#if LLVM_VERSION_MAJOR < 22
  return entry.getKey();
#else
  return entry.first;
#endif
}

/// Null, with the reason on standard error, if this MLIR has no such handler.
std::unique_ptr<mlir::SourceMgrDiagnosticVerifierHandler>
makeDiagnosticVerifier(llvm::SourceMgr &, mlir::MLIRContext *, bool onlyExpected);
} // namespace mlirsh
#endif

#endif
