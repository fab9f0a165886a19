// In the static program, LLVM's optimizer and back ends get their global constructors run only when
// something first reaches them (see cmake/late-constructors.ld). The ways in are a context, a
// target, and their command-line options.
#include <llvm/IR/LLVMContext.h>
#include <llvm/MC/TargetRegistry.h>
#include <mutex>

#include "lib/worker/mlir/Replace.h"

using llvm::Target;

extern "C" void (*const mlirshLateStart[])(), (*const mlirshLateEnd[])();

static void constructGlobals() {
  static std::once_flag once;
  std::call_once(once, [] {
    for (const auto *construct = mlirshLateStart; construct != mlirshLateEnd; ++construct)
      (*construct)();
  });
}

REPLACE(void, newContext, MLIRSH_CONTEXT_SYMBOL, llvm::LLVMContext *);
REPLACE(void, registerTarget, MLIRSH_TARGET_SYMBOL, Target &, const char *, const char *,
        const char *, Target::ArchMatchFnTy, bool);
REPLACE(void, parseOptions, MLIRSH_OPTIONS_SYMBOL, int, const char *const *, const char *);

void newContext(llvm::LLVMContext *context) {
  constructGlobals();
  newContextReal(context);
}

void registerTarget(Target &target, const char *name, const char *description, const char *backEnd,
                    Target::ArchMatchFnTy matches, bool hasJit) {
  constructGlobals();
  registerTargetReal(target, name, description, backEnd, matches, hasJit);
}

void parseOptions(int count, const char *const *words, const char *overview) {
  constructGlobals();
  parseOptionsReal(count, words, overview);
}
