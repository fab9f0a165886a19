// The kinds of guard that guards.c adds to each function.
#ifndef MLIRSH_WORKER_GUARDS_PARTS_H
#define MLIRSH_WORKER_GUARDS_PARTS_H

#include <llvm-c/DebugInfo.h>

#include "lib/worker/guards/guards.h"
#include "lib/worker/guards/marks.h"
#include "lib/worker/jit/builder.h"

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

/// The JIT's own wrappers have no debug information.
static inline bool function_is_wrapper(LLVMValueRef function) {
  return !LLVMGetSubprogram(function);
}

/// Gives a shadow to each value that can have a mark. `instructions` are those of the whole module.
void guard_values(const Emitter *emitter, const Rounding *rounding, const GPtrArray *instructions);

/// Guards the instructions of one function. It replaces those that manage the stack.
void guard_memory(const Emitter *emitter, const GPtrArray *instructions);
/// For an llvm.masked intrinsic: emits the address of each lane, or null where it is masked off,
/// into the array that it returns. Null if the lanes have no fixed addresses of their own.
LLVMValueRef emit_lane_addresses(const Emitter *emitter, LLVMValueRef call);

// ---- Shadows (shadow_values.c). A shadow has the form of its value, with a mark for each number.

/// Pointers, and the descriptors of memrefs, have none. One clean mark stands in for theirs.
bool type_has_shadow(LLVMTypeRef type);
LLVMTypeRef shadow_type(const Emitter *emitter, LLVMTypeRef type);
/// `mark` in each lane of a number or vector.
LLVMValueRef shadow_filled(const Emitter *emitter, LLVMValueRef like, Mark mark);
/// The greater in each lane of `first`. The second may have any form.
LLVMValueRef shadow_merge(const Emitter *emitter, LLVMValueRef first, LLVMValueRef second);
/// The greatest mark in it.
LLVMValueRef shadow_worst(const Emitter *emitter, LLVMValueRef shadow);
/// The merged `shadows` of an instruction's operands.
LLVMValueRef shadow_of_all(const Emitter *emitter, LLVMValueRef instruction,
                           const LLVMValueRef *shadows);
/// Null unless the instruction only moves numbers about, as a shuffle does.
LLVMValueRef shadow_of_move(const Emitter *emitter, LLVMValueRef instruction,
                            const LLVMValueRef *shadows);
/// For a load or a store, masked or not.
LLVMValueRef shadow_load(const Emitter *emitter, LLVMValueRef load, const LLVMValueRef *shadows);
void shadow_store(const Emitter *emitter, LLVMValueRef store, LLVMValueRef shadow);

// ---- Bounds (rounding.c)

/// Whether a call is one of a library function that only computes with floats.
bool rounding_is_function(LLVMValueRef call);
/// Whether a pass may change the result of an instruction whose operands stay the same.
bool rounding_starts_at(const Rounding *rounding, LLVMValueRef instruction);
/// For an instruction that computes a number.
LLVMValueRef rounding_shadow(const Emitter *emitter, const Rounding *rounding,
                             LLVMValueRef instruction, const LLVMValueRef *shadows);

#endif
