// Shorthands for reading and adding to LLVM IR through LLVM's C API.
#ifndef MLIRSH_WORKER_JIT_BUILDER_H
#define MLIRSH_WORKER_JIT_BUILDER_H

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

#include "lib/support/text.h"

typedef struct {
  LLVMModuleRef module;
  LLVMContextRef context;
  LLVMTargetDataRef layout;
  LLVMBuilderRef builder;
  LLVMTypeRef bit, byte, word, pointer, nothing;
} Emitter;

Emitter emitter_new(LLVMModuleRef module);
void emitter_clear(Emitter *emitter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Emitter, emitter_clear)

LLVMValueRef emit_word(const Emitter *emitter, uint64_t value);
/// An address in this process, as a constant.
LLVMValueRef emit_address(const Emitter *emitter, const void *address);
/// Calls a function of this process. `arguments` ends with a null.
LLVMValueRef emit_call(const Emitter *emitter, LLVMTypeRef result, void *function,
                       LLVMValueRef *arguments);
#define EMIT_CALL(emitter, result, function, ...)                                                  \
  emit_call(emitter, result, (void *)(function), (LLVMValueRef[]){__VA_ARGS__, NULL})
/// Calls an intrinsic that is overloaded on the type of its first argument.
LLVMValueRef emit_intrinsic(const Emitter *emitter, const char *name, LLVMValueRef *arguments);
#define EMIT_INTRINSIC(emitter, name, ...)                                                         \
  emit_intrinsic(emitter, name, (LLVMValueRef[]){__VA_ARGS__})
/// A scalar in each lane of `shape`.
LLVMValueRef emit_splat(const Emitter *emitter, LLVMValueRef scalar, LLVMTypeRef shape);
/// Integers with the lanes of `shape`. If they have other lanes, each gets the largest of them.
LLVMValueRef emit_spread(const Emitter *emitter, LLVMValueRef value, LLVMTypeRef shape);
/// These use memory of this process, which need not be aligned.
LLVMValueRef emit_load_at(const Emitter *emitter, LLVMTypeRef type, const void *address);
void emit_store_at(const Emitter *emitter, LLVMValueRef value, void *address);
/// Where a part lies in the array or structure at a pointer.
LLVMValueRef emit_part_address(const Emitter *emitter, LLVMValueRef pointer, LLVMTypeRef type,
                               unsigned index);
/// The bytes that an `alloca` takes.
LLVMValueRef emit_alloca_size(const Emitter *emitter, LLVMValueRef alloca);

/// The instructions that a function has now.
GPtrArray *code_instructions(LLVMValueRef function);
LLVMValueRef code_function_of(LLVMValueRef instruction);
const char *code_name(LLVMValueRef value);
/// The name of the declared function that an instruction calls, or else an empty string.
const char *code_callee(LLVMValueRef instruction);
/// The mask of a call of an llvm.masked intrinsic.
LLVMValueRef code_mask(LLVMValueRef call);
bool code_is_zero(LLVMValueRef value);

/// A scalar has no lanes, and is its own element.
unsigned type_lanes(LLVMTypeRef type);
LLVMTypeRef type_element(LLVMTypeRef type);
/// The type with the lanes of `shape` and another element.
LLVMTypeRef type_like(LLVMTypeRef shape, LLVMTypeRef element);
/// Only an array or a structure has parts.
unsigned type_part_count(LLVMTypeRef type);
LLVMTypeRef type_part(LLVMTypeRef type, unsigned index);
/// Also for a vector of floats.
bool type_is_float(LLVMTypeRef type);

#endif
