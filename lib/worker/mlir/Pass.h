// What MLIR's C API lacks for building, watching and dumping pass managers.
#ifndef MLIRSH_WORKER_MLIR_PASS_H
#define MLIRSH_WORKER_MLIR_PASS_H

#include <mlir-c/IR.h>
#include <mlir-c/Pass.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Adds a registered pass or pipeline as the flag `--name=options` would.
bool mlirshOpPassManagerAddRegistered(MlirOpPassManager manager, MlirStringRef name,
                                      MlirStringRef options, MlirStringCallback onError,
                                      void *userData);

/// The pass that was added last.
MlirPass mlirshOpPassManagerGetLast(MlirOpPassManager manager);

/// Loads the dialects that the passes depend on, as running them would do first, and calls
/// `callback` with each.
void mlirshPassManagerLoadDialects(MlirPassManager manager, void (*callback)(MlirDialect, void *),
                                   void *userData);

/// Writes `Pass Manager with N passes:` and the passes to standard error.
void mlirshPassManagerDump(MlirPassManager manager);

/// Called around each pass on each op, one call at a time. Nesting adaptors are left out. With
/// threads, and inside a pass that runs others, the pass is a clone whose original may be gone.
typedef struct {
  void (*before)(MlirPass pass, MlirOperation op, void *userData);
  void (*after)(MlirPass pass, MlirOperation op, bool failed, void *userData);
} MlirshPassHooks;

void mlirshPassManagerAddHooks(MlirPassManager manager, MlirshPassHooks hooks, void *userData);

/// The name that pipelines use, or the class name of a pass that has none.
MlirStringRef mlirshPassGetName(MlirPass pass);

/// Turns threading on with `count` threads (0 for one a core), or off with 1. Turning it off joins
/// the threads, so that the process can fork.
void mlirshContextSetThreads(MlirContext context, unsigned count);

/// Selects the LLVM_DEBUG types. Only code built with assertions looks at them.
void mlirshSetDebugTypes(const char **types, unsigned count);

/// Flushes llvm::outs(), which passes print to.
void mlirshFlushOutput(void);

#ifdef __cplusplus
}
#endif
#endif
