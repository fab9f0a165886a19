// Replacing a function of MLIR: with the linker's --wrap in the static program, and by symbol
// interposition against libMLIR.so. The build passes in the mangled names, and compiles the files
// that include this one for each kind of link.
#ifndef MLIRSH_WORKER_MLIR_REPLACE_H
#define MLIRSH_WORKER_MLIR_REPLACE_H

#include <dlfcn.h>

/// Declares `name`, which MLIR then calls in place of `symbol`, and `name##Real`, the original.
#if MLIRSH_STATIC
#define REPLACE(Result, name, symbol, ...)                                                         \
  Result name(__VA_ARGS__) asm("__wrap_" symbol);                                                  \
  Result name##Real(__VA_ARGS__) asm("__real_" symbol)
#else
#define REPLACE(Result, name, symbol, ...)                                                         \
  [[gnu::visibility("default")]] Result name(__VA_ARGS__) asm(symbol);                             \
  static const auto name##Real = reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, symbol))
#endif

#endif
