#include "lib/worker/mlir/Tools.h"

#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/FileCheck/FileCheck.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <mlir/CAPI/ExecutionEngine.h>
#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Pass.h>
#include <mlir/CAPI/Support.h>
#include <mlir/ExecutionEngine/OptUtils.h>
#include <mlir/IR/AsmState.h>
#include <mlir/IR/Diagnostics.h>

#include "lib/worker/mlir/Versions.h"

using namespace mlir;

static std::vector<StringRef> toVector(const char *const *list) {
  std::vector<StringRef> result;
  for (; list && *list; ++list)
    result.emplace_back(*list);
  return result;
}

bool mlirshFileCheck(MlirStringRef checks, MlirStringRef checksName, MlirStringRef input,
                     const MlirshFileCheckConfig *config) {
  llvm::FileCheckRequest request;
  request.CheckPrefixes = toVector(config->prefixes);
  request.ImplicitCheckNot = toVector(config->implicitCheckNot);
  request.GlobalDefines = toVector(config->defines);
  request.MatchFullLines = config->matchFullLines;
  request.NoCanonicalizeWhiteSpace = config->strictWhitespace;
  request.IgnoreCase = config->ignoreCase;
  request.EnableVarScope = config->enableVarScope;
  request.CommentPrefixes = toVector(config->commentPrefixes);
  request.AllowUnusedPrefixes = config->allowUnusedPrefixes;
  request.AllowDeprecatedDagOverlap = config->allowDagOverlap;
  llvm::FileCheck checker(request);
  llvm::SourceMgr sources;
  auto add = [&](StringRef text, StringRef name, SmallVectorImpl<char> &storage) {
    StringRef clean =
        checker.CanonicalizeFile(*llvm::MemoryBuffer::getMemBufferCopy(text), storage);
    sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(clean, name), {});
    return clean;
  };
  SmallString<0> checkStorage;
  SmallString<0> inputStorage;
  if (!checker.ValidateCheckPrefixes() ||
      checker.readCheckFile(sources, add(unwrap(checks), unwrap(checksName), checkStorage)))
    return false;
  using Diag = llvm::FileCheckDiag;
  std::vector<Diag> found;
  bool passed = checker.checkInput(sources, add(unwrap(input), "<stdin>", inputStorage), &found);
  for (const Diag &each : found) {
    bool forbidden = each.MatchTy == Diag::MatchFoundButExcluded;
    if (!forbidden && !llvm::is_contained({Diag::MatchFoundButWrongLine, Diag::MatchNoneButExpected,
                                           Diag::MatchNoneForInvalidPattern},
                                          each.MatchTy))
      continue;
    bool written = sources.FindBufferContainingLoc(each.CheckLoc) == sources.getMainFileID();
    config->onFailure(written ? static_cast<int>(sources.FindLineNumber(each.CheckLoc)) : 0,
                      forbidden ? static_cast<int>(each.InputStartLine) : 0, config->userData);
  }
  return passed;
}

bool mlirshParseFlags(const char *const *flags) {
  registerAsmPrinterCLOptions();
  registerPassManagerCLOptions();
  SmallVector<const char *> words{"mlirsh"};
  for (; *flags; ++flags)
    words.push_back(*flags);
  return llvm::cl::ParseCommandLineOptions(static_cast<int>(words.size()), words.data(), "",
                                           &llvm::errs());
}

bool mlirshPassManagerApplyFlags(MlirPassManager manager) {
  return succeeded(applyPassManagerCLOptions(*unwrap(manager)));
}

void mlirshOpPrintingFlagsPrintValueUsers(MlirOpPrintingFlags flags) {
  unwrap(flags)->printValueUsers();
}

void mlirshOpPrintingFlagsPrintUniqueIds(MlirOpPrintingFlags flags) {
  unwrap(flags)->printUniqueSSAIDs();
}

bool mlirshHandleDiagnostics(MlirContext context, MlirStringRef text, MlirStringRef name,
                             MlirshDiagnosticsMode mode, void (*action)(void *), void *userData) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(unwrap(text), unwrap(name)), {});
  if (mode == MlirshPrintDiagnostics) {
    SourceMgrDiagnosticHandler printer(sources, unwrap(context));
    action(userData);
    return true;
  }
  unwrap(context)->printOpOnDiagnostic(false);
  auto handler =
      mlirsh::makeDiagnosticVerifier(sources, unwrap(context), mode != MlirshVerifyDiagnostics);
  if (!handler)
    return false;
  action(userData);
  return succeeded(handler->verify());
}

MlirExecutionEngine mlirshExecutionEngineCreate(MlirOperation op, const MlirshJitConfig *config,
                                                MlirStringCallback onError, void *userData) {
  auto report = [&](llvm::Error error) {
    onError(wrap(StringRef(llvm::toString(std::move(error)))), userData);
    return MlirExecutionEngine{nullptr};
  };
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmParser();
  llvm::InitializeNativeTargetAsmPrinter();
  auto builder = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!builder)
    return report(builder.takeError());
  // mlir-runner generates code at the default level whatever its -O says.
  auto level =
      config->optLevel < 3 ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::Aggressive;
  if (config->quick)
    level = llvm::CodeGenOptLevel::None;
  auto machine = builder->setCodeGenOptLevel(level).createTargetMachine();
  if (!machine)
    return report(machine.takeError());

  auto optimize = makeOptimizingTransformer(config->optLevel, 0, machine->get());
  auto transform = [&](llvm::Module *module) {
    if (config->rewrite)
      config->rewrite(llvm::wrap(module), config->rewriteData);
    llvm::Error error = optimize(module);
    if (config->finish)
      config->finish(llvm::wrap(module));
    return error;
  };
  std::vector<StringRef> paths = toVector(config->libraries);
  ExecutionEngineOptions options;
  options.transformer = transform;
  options.jitCodeGenOptLevel = level;
  options.sharedLibPaths = paths;
  options.enablePerfNotificationListener = false;
  auto engine = ExecutionEngine::create(unwrap(op), options, std::move(*machine));
  return engine ? wrap(engine->release()) : report(engine.takeError());
}
