// Exact reports of rewrite patterns and folds, which MLIR's action hook cannot give.
#ifndef MLIRSH_WORKER_MLIR_REWRITE_H
#define MLIRSH_WORKER_MLIR_REWRITE_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Every `patternBegin` is closed by a `patternEnd`. Under dialect conversion they nest, since the
/// ops that a pattern made are legalized before it counts as applied. Threading must be off.
typedef struct {
  void (*patternBegin)(MlirStringRef pattern, MlirOperation root, bool conversion, void *userData);
  void (*patternEnd)(bool applied, void *userData);
  void (*created)(MlirOperation op, void *userData);
  void (*erased)(MlirOperation op, void *userData);
  void (*modified)(MlirOperation op, void *userData);
  void (*folded)(MlirOperation op, bool inPlace, void *userData);
  /// Why the present pattern does not match. May be null, which saves building the text.
  MlirStringCallback refused;
  /// Gets the name of each pattern of a set that is used. May be null.
  MlirStringCallback offered;
} MlirshRewriteHooks;

/// Reports every rewrite in this process from now on; null turns that off.
void mlirshSetRewriteHooks(const MlirshRewriteHooks *hooks, void *userData);

/// From now on, an op that is no constant is folded only if `mayFold` says so.
void mlirshSetFoldFilter(bool (*mayFold)(MlirOperation op));

/// Whether MLIR is linked into the program.
bool mlirshIsLinkedStatically(void);

#ifdef __cplusplus
}
#endif
#endif
