#include "lib/worker/exec/emit.h"

Emitter emitter_new(LLVMModuleRef module) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  return (Emitter){.module = module,
                   .context = context,
                   .layout = LLVMGetModuleDataLayout(module),
                   .builder = LLVMCreateBuilderInContext(context),
                   .bit = LLVMInt1TypeInContext(context),
                   .byte = LLVMInt8TypeInContext(context),
                   .word = LLVMInt64TypeInContext(context),
                   .pointer = LLVMPointerTypeInContext(context, 0),
                   .nothing = LLVMVoidTypeInContext(context)};
}

void emitter_clear(Emitter *emitter) {
  LLVMDisposeBuilder(emitter->builder);
}

LLVMValueRef emit_word(const Emitter *emitter, uint64_t value) {
  return LLVMConstInt(emitter->word, value, false);
}

LLVMValueRef emit_address(const Emitter *emitter, const void *address) {
  return LLVMConstIntToPtr(emit_word(emitter, (uintptr_t)address), emitter->pointer);
}

LLVMValueRef emit_call(const Emitter *emitter, LLVMTypeRef result, void *function,
                       LLVMValueRef *arguments) {
  LLVMTypeRef types[8];
  unsigned count = 0;
  for (; arguments[count]; count++)
    types[count] = LLVMTypeOf(arguments[count]);
  return LLVMBuildCall2(emitter->builder, LLVMFunctionType(result, types, count, false),
                        emit_address(emitter, function), arguments, count, "");
}

LLVMValueRef emit_alloca_size(const Emitter *emitter, LLVMValueRef alloca) {
  LLVMValueRef count =
      LLVMBuildIntCast2(emitter->builder, LLVMGetOperand(alloca, 0), emitter->word, false, "");
  return LLVMBuildMul(emitter->builder, count, LLVMSizeOf(LLVMGetAllocatedType(alloca)), "");
}

GPtrArray *code_instructions(LLVMValueRef function) {
  GPtrArray *all = g_ptr_array_new();
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef each = LLVMGetFirstInstruction(block); each;
         each = LLVMGetNextInstruction(each))
      g_ptr_array_add(all, each);
  return all;
}

const char *code_name(LLVMValueRef value) {
  size_t length = 0;
  return LLVMGetValueName2(value, &length) ?: "";
}

const char *code_callee(LLVMValueRef instruction) {
  LLVMValueRef callee =
      LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
  return callee && LLVMIsDeclaration(callee) ? code_name(callee) : "";
}
