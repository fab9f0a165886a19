// Queries that compile a function and call it. Their arguments are a call:
//   "function"             its name
//   "symbol"               its name in the lowered copy
//   "inputs", "outputs"    its types as text, from before it was lowered
//   "literals"             the first arguments; the rest are random
//   "level"                0 to 3
//   "rounds", "signed"     how many sets of arguments to call it on, and whether to use negatives
//   "fill"                 if given, the run is repeatable, and fresh memory holds this byte
//   "piped"                if given, the values are printed; if true, in mlir-runner's order
//   "exact"                floats get the digits that they need, and not mlir-runner's seven
#ifndef MLIRSH_WORKER_EXEC_JIT_H
#define MLIRSH_WORKER_EXEC_JIT_H

#include "lib/worker/ir/module.h"

/// The start of a call to "function", or to the obvious entry point if that is not given. It has
/// "lowered" if the function is an llvm.func, whose types no longer tell of tensors and memrefs.
json_t *jit_query_signature(Module *module, json_t *arguments, FILE *out, GError **error);

/// What the program prints goes to `out`. The answer has "results", and "memrefs": each argument
/// after the call, or null if it is no memref. Each round adds to both.
json_t *jit_query_call(Module *module, json_t *call, FILE *out, GError **error);

/// Pauses when compiled. For each "calls" that the shell sends, with the "core" to start on,
/// answers with the "seconds" that they took and the "memory" that the process has grown by.
json_t *jit_query_bench(Module *module, json_t *call, FILE *out, GError **error);

#endif
