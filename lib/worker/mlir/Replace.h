// Replacing a function of MLIR: with the linker's --wrap in the static program, and by symbol
// interposition against libMLIR.so. cmake/Replaced.cmake passes in the mangled names, and compiles
// the files that include this one for each kind of link.
#ifndef MLIRSH_WORKER_MLIR_REPLACE_H
#define MLIRSH_WORKER_MLIR_REPLACE_H

#include <dlfcn.h>
#include <llvm/Support/ErrorHandling.h>

/// Declares `name`, which MLIR then calls in place of `symbol`, and `name##Real`, the original.
/// A libMLIR.so that lacks the symbol never calls it, so the program still starts and the probe
/// fails. The original is kept even if it is unused, since dlsym crashes as the tail call of a
/// constructor.
#if MLIRSH_STATIC
#define REPLACE(Result, name, symbol, ...)                                                         \
  Result name(__VA_ARGS__) asm("__wrap_" symbol);                                                  \
  Result name##Real(__VA_ARGS__) asm("__real_" symbol)
#else
#define REPLACE(Result, name, symbol, ...)                                                         \
  [[gnu::visibility("default")]] Result name(__VA_ARGS__) asm(symbol);                             \
  [[gnu::used]] static const auto name##Real =                                                     \
      reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, symbol))                                \
          ?: +[](__VA_ARGS__) -> Result {                                                          \
    llvm::report_fatal_error("libMLIR.so does not define " symbol);                                \
  }
#endif

#endif
