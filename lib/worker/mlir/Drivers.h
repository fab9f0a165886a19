// The main functions of mlir-opt, mlir-translate and mlir-runner. They register global options and
// may exit, so a process calls only one, once. Each list of words ends with a null.
#ifndef MLIRSH_WORKER_MLIR_DRIVERS_H
#define MLIRSH_WORKER_MLIR_DRIVERS_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Reads mlir-opt's flags. Errors go to standard error.
bool mlirshOptParseFlags(const char *const *words);

/// Does what those flags say to `text`, with the dialects that are registered in `context`.
int mlirshOptMain(MlirContext context, MlirStringRef text, MlirStringRef name, int resultFd);

int mlirshTranslateMain(const char *const *words);

/// Readies the profiler's listener, which mlir-runner always attaches. It tries to make a folder
/// under $JITDUMPDIR, and if it cannot, says so on standard error and stays idle.
void mlirshRunnerPrepare(void);
int mlirshRunnerMain(const char *const *words);

#ifdef __cplusplus
}
#endif
#endif
