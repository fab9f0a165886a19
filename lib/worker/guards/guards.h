// Guards end a run where the program does something undefined, and say which op did it. They also
// keep the marks of its numbers. They are calls that are added to its LLVM IR, before any
// optimisation.
#ifndef MLIRSH_WORKER_GUARDS_GUARDS_H
#define MLIRSH_WORKER_GUARDS_GUARDS_H

#include <llvm-c/Types.h>
#include <mlir-c/IR.h>
#include <stdbool.h>

/// What a pass may do to floats.
typedef struct {
  bool all_may_change; ///< And not only those whose sites say so.
  double tolerance;    ///< The relative error of an approximation in f32.
} Rounding;

/// Adds the guards to the translation of a module that has been through `sites_number_ops`. Without
/// `rounding`, the marks hold no bounds.
void guards_add(LLVMModuleRef code, const Rounding *rounding);

/// For a model, which is too large for the rest: the first has each assertion say its op before the
/// module is lowered, and the second makes it end the run.
void guards_name_assertions(MlirOperation module);
void guards_add_for_assertions(LLVMModuleRef code);

#endif
