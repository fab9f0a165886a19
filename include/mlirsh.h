// Embedding mlirsh: a project's own shell, with its dialects and passes linked in.
#ifndef MLIRSH_H
#define MLIRSH_H

#include <mlir-c/IR.h>
#include <mlir-c/Pass.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Runs the shell and returns its exit status. It has all upstream dialects and passes, the
/// dialects in `registry` (which may be a null handle), and every pass that was registered before
/// the call. Call it once, on the main thread, while no other thread exists.
int mlirshMain(int argc, char **argv, MlirDialectRegistry registry);

/// The same with only the dialects in `registry` and the passes that are registered. It ends the
/// process. mlirsh_add_shell and `--opt` call it in the place of mlir::MlirOptMain.
__attribute__((noreturn)) void mlirshMainInTool(int argc, char **argv,
                                                MlirDialectRegistry registry);

/// Registers a pass written in C. `create` must return a new pass from mlirCreateExternalPass at
/// each call, always with the same type ID.
void mlirshRegisterPass(MlirPass (*create)(void *userData), void *userData);

#ifdef __cplusplus
}
#endif
#endif
