// The contexts that have every dialect registered. They are made once, and forks inherit them.
#ifndef MLIRSH_WORKER_IR_CONTEXT_H
#define MLIRSH_WORKER_IR_CONTEXT_H

#include <mlir-c/IR.h>

/// Adds the dialects of a program that embeds the shell. Call it before the others.
void context_set_embedded(MlirDialectRegistry registry);

/// The context that every job starts from. The shell loads no dialect into it, because the set of
/// loaded dialects can change what a pass does.
MlirContext context_for_jobs(void);
/// A context for looking up op names.
MlirContext context_for_names(void);

#endif
