// The conditions under which an instruction's result is undefined.
#ifndef MLIRSH_WORKER_EXEC_GUARDS_ARITHMETIC_H
#define MLIRSH_WORKER_EXEC_GUARDS_ARITHMETIC_H

#include "lib/worker/exec/emit.h"

typedef struct {
  LLVMValueRef happens; ///< A bit, or one for each lane.
  const char *problem;  ///< As in "divides by zero".
} Hazard;

typedef struct {
  Hazard at[4];
  int count;
} Hazards;

/// Emits the tests for what is undefined as soon as the instruction runs. They go before it.
Hazards hazards_at_once(const Emitter *emitter, LLVMValueRef instruction);
/// Emits the tests for what makes its result poison. They go after it.
Hazards hazards_of_poison(const Emitter *emitter, LLVMValueRef instruction);

#endif
