// Comparing code that was compiled without a harness.
#ifndef MLIRSH_WORKER_EXEC_COMPARE_H
#define MLIRSH_WORKER_EXEC_COMPARE_H

#include "lib/worker/exec/harness.h"

/// Whether it gives the results of all the callee's samples, and they hold something to compare.
/// Only true is a verdict, since its globals and clocks are not put back between calls.
bool compare_agrees(const Module *module, const Callee *callee, Packed function);

#endif
