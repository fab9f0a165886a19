// What can be known of a rewrite pattern beyond its debug name. A PDL pattern, which MLIR leaves
// without one, is given the name in its location, or else its file and line.
#ifndef MLIRSH_WORKER_MLIR_PATTERNS_H
#define MLIRSH_WORKER_MLIR_PATTERNS_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  const void *ptr;
} MlirshPattern;

MlirStringRef mlirshPatternGetDebugName(MlirshPattern pattern);
/// The op that it is for, followed by a NUL; null if it is for several.
const char *mlirshPatternGetRootName(MlirshPattern pattern);
/// Where the pattern's virtual table would be. Only for one written in C++ does it lie in a program
/// or library.
const void *mlirshPatternGetVirtualTable(MlirshPattern pattern);
/// The mangled name of a virtual table's class; null if it was compiled without RTTI.
const char *mlirshVirtualTableGetClass(const void *table);
/// The function of a pattern, which must be of a class FnPattern in RewritePatternSet.
const void *mlirshPatternGetFunction(MlirshPattern pattern);

/// Sets what gives `patternBegin` its name, which otherwise is the debug name.
void mlirshSetPatternNamer(MlirStringRef (*namer)(MlirshPattern pattern));
MlirStringRef mlirshPatternGetName(MlirshPattern pattern);

#ifdef __cplusplus
}
#endif
#endif
