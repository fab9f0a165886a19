// Compares the bufferization shortcut with MLIR's own function, on every pair of ops in each file.
#include <dlfcn.h>
#include <mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h>
#include <mlir/InitAllDialects.h>
#include <mlir/InitAllExtensions.h>
#include <mlir/Parser/Parser.h>

using namespace mlir;
using bufferization::AnalysisState;
using AreExclusive = bool (*)(AnalysisState *, Operation *, Operation *);

int main(int count, char **words) {
  auto shortcut = reinterpret_cast<AreExclusive>(dlsym(RTLD_DEFAULT, MLIRSH_EXCLUSIVE_SYMBOL));
  auto original = reinterpret_cast<AreExclusive>(dlsym(RTLD_NEXT, MLIRSH_EXCLUSIVE_SYMBOL));
  if (!original || shortcut == original) {
    llvm::errs() << "the shortcut is not in place\n";
    return 1;
  }
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  int exclusive = 0, different = 0;
  for (const char *path : ArrayRef(words + 1, words + count)) {
    auto module = parseSourceFile<ModuleOp>(path, &context);
    if (!module)
      return 1;
    SmallVector<Operation *> ops;
    module->walk([&](Operation *op) { ops.push_back(op); });
    bufferization::BufferizationOptions options;
    AnalysisState ours(options), theirs(options);
    for (Operation *a : ops) {
      for (Operation *b : ops) {
        const bool expected = original(&theirs, a, b);
        exclusive += expected;
        if (shortcut(&ours, a, b) != expected) {
          llvm::errs() << "different for " << a->getLoc() << " and " << b->getLoc() << "\n";
          different++;
        }
      }
    }
  }
  llvm::outs() << exclusive << " exclusive pairs, " << different << " different answers\n";
  return exclusive == 0 || different != 0;
}
