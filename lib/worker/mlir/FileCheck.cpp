#include "lib/worker/mlir/FileCheck.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/FileCheck/FileCheck.h>
#include <llvm/Support/SourceMgr.h>
#include <mlir/CAPI/Support.h>
#include <mlir/Support/LLVM.h>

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
  request.Verbose = config->notesMatches;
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
    bool written = sources.FindBufferContainingLoc(each.CheckLoc) == sources.getMainFileID();
    MlirshFileCheckNote note = {
        MlirshFileCheckNote::MlirshMissed,
        written ? static_cast<int>(sources.FindLineNumber(each.CheckLoc)) : 0,
        {static_cast<int>(each.InputStartLine), static_cast<int>(each.InputStartCol)},
        {static_cast<int>(each.InputEndLine), static_cast<int>(each.InputEndCol)},
        {}};
    StringRef remark = each.Note;
    if (each.MatchTy == Diag::MatchFoundButExcluded) {
      note.kind = MlirshFileCheckNote::MlirshForbidden;
    } else if (each.MatchTy == Diag::MatchFoundAndExpected) {
      bool captured = remark.consume_front("captured var \"");
      if (!captured && !remark.empty())
        continue;
      note.kind =
          captured ? MlirshFileCheckNote::MlirshCaptured : MlirshFileCheckNote::MlirshMatched;
      note.variable = wrap(remark.rtrim('"'));
    } else if (!llvm::is_contained({Diag::MatchFoundButWrongLine, Diag::MatchNoneButExpected,
                                    Diag::MatchNoneForInvalidPattern},
                                   each.MatchTy)) {
      continue;
    }
    config->onNote(&note, config->userData);
  }
  return passed;
}
