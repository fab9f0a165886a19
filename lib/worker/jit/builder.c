#include "lib/worker/jit/builder.h"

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

LLVMValueRef emit_load_at(const Emitter *emitter, LLVMTypeRef type, const void *address) {
  LLVMValueRef load = LLVMBuildLoad2(emitter->builder, type, emit_address(emitter, address), "");
  LLVMSetAlignment(load, 1);
  return load;
}

void emit_store_at(const Emitter *emitter, LLVMValueRef value, void *address) {
  LLVMSetAlignment(LLVMBuildStore(emitter->builder, value, emit_address(emitter, address)), 1);
}

LLVMValueRef emit_part_address(const Emitter *emitter, LLVMValueRef pointer, LLVMTypeRef type,
                               unsigned index) {
  LLVMValueRef path[] = {emit_word(emitter, 0),
                         LLVMConstInt(LLVMInt32TypeInContext(emitter->context), index, false)};
  return LLVMBuildGEP2(emitter->builder, type, pointer, path, 2, "");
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

LLVMValueRef code_function_of(LLVMValueRef instruction) {
  return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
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

/// It comes last, but for the default of a load. Before LLVM 22 an alignment may precede it.
LLVMValueRef code_mask(LLVMValueRef call) {
  bool writes = LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind;
  return LLVMGetOperand(call, LLVMGetNumArgOperands(call) - (writes ? 1 : 2));
}

bool code_is_zero(LLVMValueRef value) {
  return LLVMIsConstant(value) && LLVMIsNull(value);
}

unsigned type_lanes(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 0;
}

LLVMTypeRef type_element(LLVMTypeRef type) {
  return type_lanes(type) ? LLVMGetElementType(type) : type;
}

LLVMTypeRef type_like(LLVMTypeRef shape, LLVMTypeRef element) {
  return type_lanes(shape) ? LLVMVectorType(element, type_lanes(shape)) : element;
}

unsigned type_part_count(LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  return kind == LLVMArrayTypeKind    ? LLVMGetArrayLength2(type)
         : kind == LLVMStructTypeKind ? LLVMCountStructElementTypes(type)
                                      : 0;
}

LLVMTypeRef type_part(LLVMTypeRef type, unsigned index) {
  return LLVMGetTypeKind(type) == LLVMArrayTypeKind ? LLVMGetElementType(type)
                                                    : LLVMStructGetTypeAtIndex(type, index);
}

bool type_is_float(LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type_element(type));
  return (kind >= LLVMHalfTypeKind && kind <= LLVMPPC_FP128TypeKind) || kind == LLVMBFloatTypeKind;
}

LLVMValueRef emit_intrinsic(const Emitter *emitter, const char *name, LLVMValueRef *arguments) {
  LLVMTypeRef type = LLVMTypeOf(arguments[0]);
  LLVMValueRef function = LLVMGetIntrinsicDeclaration(
      emitter->module, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
  return LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(function), function, arguments,
                        LLVMCountParams(function), "");
}

LLVMValueRef emit_splat(const Emitter *emitter, LLVMValueRef scalar, LLVMTypeRef shape) {
  if (!type_lanes(shape))
    return scalar;
  LLVMValueRef empty = LLVMGetPoison(type_like(shape, LLVMTypeOf(scalar)));
  LLVMValueRef first =
      LLVMBuildInsertElement(emitter->builder, empty, scalar, emit_word(emitter, 0), "");
  LLVMValueRef zeros = LLVMConstNull(type_like(shape, LLVMInt32TypeInContext(emitter->context)));
  return LLVMBuildShuffleVector(emitter->builder, first, empty, zeros, "");
}

LLVMValueRef emit_spread(const Emitter *emitter, LLVMValueRef value, LLVMTypeRef shape) {
  unsigned lanes = type_lanes(LLVMTypeOf(value));
  if (lanes == type_lanes(shape))
    return value;
  return emit_splat(
      emitter, lanes ? EMIT_INTRINSIC(emitter, "llvm.vector.reduce.umax", value) : value, shape);
}
