// The guards on a program's use of memory.
#include "lib/worker/guards/access.h"
#include "lib/worker/guards/parts.h"

static LLVMValueRef base_of(LLVMValueRef pointer) {
  while (LLVMIsAGetElementPtrInst(pointer) ||
         (LLVMIsAConstantExpr(pointer) && LLVMGetConstOpcode(pointer) == LLVMGetElementPtr))
    pointer = LLVMGetOperand(pointer, 0);
  return pointer;
}

static LLVMValueRef emit_site(const Emitter *emitter, LLVMValueRef instruction) {
  return emit_address(emitter, site_of(instruction));
}

static LLVMValueRef word_operand(const Emitter *emitter, LLVMValueRef instruction, unsigned index) {
  return LLVMBuildIntCast2(emitter->builder, LLVMGetOperand(instruction, index), emitter->word,
                           false, "");
}

static void guard_bytes(const Emitter *emitter, LLVMValueRef instruction, Access *access,
                        LLVMValueRef pointer, LLVMValueRef size) {
  EMIT_CALL(emitter, emitter->nothing, access, base_of(pointer), pointer, size,
            emit_site(emitter, instruction));
}

static void guard_value(const Emitter *emitter, LLVMValueRef instruction, Access *access,
                        LLVMValueRef pointer, LLVMTypeRef type) {
  size_t size = LLVMStoreSizeOfType(emitter->layout, type);
  guard_bytes(emitter, instruction, access_for_size(access, size), pointer,
              emit_word(emitter, size));
}

static size_t unpadded_size(const Emitter *emitter, LLVMTypeRef type) {
  size_t size = type_part_count(type) ? 0 : LLVMStoreSizeOfType(emitter->layout, type);
  for (unsigned i = 0; i < type_part_count(type); i++)
    size += unpadded_size(emitter, type_part(type, i));
  return size;
}

/// The padding of an aggregate, such as the rows of a vector<2x3xf32>, need not have been written.
static void guard_load(const Emitter *emitter, LLVMValueRef load, LLVMValueRef pointer,
                       LLVMTypeRef type) {
  if (unpadded_size(emitter, type) == LLVMStoreSizeOfType(emitter->layout, type)) {
    guard_value(emitter, load, access_read, pointer, type);
    return;
  }
  for (unsigned i = 0; i < type_part_count(type); i++)
    guard_load(emitter, load, emit_part_address(emitter, pointer, type, i), type_part(type, i));
}

static LLVMValueRef lane_numbers(const Emitter *emitter, unsigned lanes) {
  g_autofree LLVMValueRef *numbers = g_new(LLVMValueRef, lanes);
  for (unsigned i = 0; i < lanes; i++)
    numbers[i] = emit_word(emitter, i);
  return LLVMConstVector(numbers, lanes);
}

/// The llvm.masked intrinsics take the pointer first, or after the value that they store.
typedef struct {
  bool writes;
  bool is_packed; // The lanes that are not masked off lie next to each other.
  LLVMValueRef pointer;
  LLVMTypeRef vector, element;
  unsigned lanes; // 0 if they have no bytes of their own.
} Masked;

static Masked masked_of(const Emitter *emitter, LLVMValueRef call) {
  bool writes = LLVMTypeOf(call) == emitter->nothing;
  LLVMTypeRef vector = LLVMTypeOf(writes ? LLVMGetOperand(call, 0) : call);
  LLVMTypeRef element = type_element(vector);
  return (Masked){
      .writes = writes,
      .is_packed = text_matches_any(code_callee(call), STRINGS("*expandload*", "*compressstore*")),
      .pointer = LLVMGetOperand(call, writes),
      .vector = vector,
      .element = element,
      .lanes = LLVMSizeOfTypeInBits(emitter->layout, element) % 8 ? 0 : type_lanes(vector)};
}

LLVMValueRef emit_lane_addresses(const Emitter *emitter, LLVMValueRef call) {
  Masked masked = masked_of(emitter, call);
  if (!masked.lanes || masked.is_packed)
    return NULL;
  LLVMValueRef pointers = masked.pointer, numbers = lane_numbers(emitter, masked.lanes);
  if (!type_lanes(LLVMTypeOf(pointers)))
    pointers = LLVMBuildGEP2(emitter->builder, masked.element, pointers, &numbers, 1, "");
  void **addresses = g_new(void *, masked.lanes);
  emit_store_at(emitter,
                LLVMBuildSelect(emitter->builder, code_mask(call), pointers,
                                LLVMConstNull(LLVMTypeOf(pointers)), ""),
                addresses);
  return emit_address(emitter, addresses);
}

static void guard_masked(const Emitter *emitter, LLVMValueRef call) {
  LLVMBuilderRef builder = emitter->builder;
  Masked masked = masked_of(emitter, call);
  if (!masked.lanes)
    return;
  Access *access = masked.writes ? access_write : access_read;
  LLVMValueRef size = emit_word(emitter, LLVMStoreSizeOfType(emitter->layout, masked.element));
  if (masked.is_packed) {
    LLVMValueRef ones =
        LLVMBuildZExt(builder, code_mask(call), type_like(masked.vector, emitter->word), "");
    LLVMValueRef count = EMIT_INTRINSIC(emitter, "llvm.vector.reduce.add", ones);
    guard_bytes(emitter, call, access, masked.pointer, LLVMBuildMul(builder, count, size, ""));
    return;
  }
  LLVMValueRef base = base_of(masked.pointer), addresses = emit_lane_addresses(emitter, call);
  EMIT_CALL(emitter, emitter->nothing, access_lanes, emit_address(emitter, (void *)access),
            type_lanes(LLVMTypeOf(base)) ? emit_address(emitter, NULL) : base, addresses,
            emit_word(emitter, masked.lanes), size, emit_site(emitter, call));
}

static LLVMValueRef only_user(LLVMValueRef value, LLVMOpcode opcode) {
  LLVMValueRef found = NULL;
  for (LLVMUseRef use = value ? LLVMGetFirstUse(value) : NULL; use; use = LLVMGetNextUse(use))
    if (LLVMGetInstructionOpcode(LLVMGetUser(use)) == opcode) {
      if (found)
        return NULL;
      found = LLVMGetUser(use);
    }
  return found;
}

/// An aligned memref.alloc asks for spare bytes and rounds the pointer up. The spare bytes would
/// hide an overrun, so it gets an aligned block of the true size.
static void drop_spare_bytes(const Emitter *emitter, LLVMValueRef call) {
  LLVMValueRef rest = only_user(only_user(only_user(call, LLVMPtrToInt), LLVMAdd), LLVMURem);
  if (!rest || !LLVMIsAConstantInt(LLVMGetOperand(rest, 1)) ||
      site_of(call)->location.ptr != site_of(rest)->location.ptr)
    return;
  LLVMValueRef alignment = LLVMGetOperand(rest, 1);
  if (LLVMConstIntGetZExtValue(alignment) <= HEAP_ALIGNMENT)
    LLVMSetOperand(call, 0, LLVMBuildSub(emitter->builder, LLVMGetOperand(call, 0), alignment, ""));
}

/// The bytes in an element of what a printMemref function prints, or 0 for any other function.
static size_t printed_element_size(const char *callee) {
  static const struct {
    const char *suffix;
    size_t size;
  } printers[] = {{"I8", 1},  {"I16", 2}, {"F16", 2}, {"BF16", 2}, {"I32", 4}, {"F32", 4},
                  {"I64", 8}, {"F64", 8}, {"Ind", 8}, {"C32", 8},  {"C64", 16}};
  const char *stem = strstr(callee, "printMemref");
  for (size_t i = 0; stem && i < G_N_ELEMENTS(printers); i++)
    if (strcmp(stem + strlen("printMemref"), printers[i].suffix) == 0)
      return printers[i].size;
  return 0;
}

static void guard_library_call(const Emitter *emitter, LLVMValueRef call) {
  size_t size = printed_element_size(code_callee(call));
  unsigned count = LLVMGetNumArgOperands(call);
  if (size && count == 1)
    EMIT_CALL(emitter, emitter->nothing, access_show, LLVMGetOperand(call, 0),
              emit_word(emitter, size), emit_site(emitter, call));
  else if (size && count == 2)
    EMIT_CALL(emitter, emitter->nothing, access_show_parts, LLVMGetOperand(call, 0),
              LLVMGetOperand(call, 1), emit_word(emitter, size), emit_site(emitter, call));
  else
    for (unsigned i = 0; i < count; i++)
      if (LLVMTypeOf(LLVMGetOperand(call, i)) == emitter->pointer)
        EMIT_CALL(emitter, emitter->nothing, access_hand_over, LLVMGetOperand(call, i));
}

static void guard_call(const Emitter *emitter, LLVMValueRef call) {
  const char *callee = code_callee(call);
  if (LLVMIsAMemCpyInst(call) || LLVMIsAMemMoveInst(call)) {
    LLVMValueRef to = LLVMGetOperand(call, 0), from = LLVMGetOperand(call, 1);
    EMIT_CALL(emitter, emitter->nothing, LLVMIsAMemCpyInst(call) ? access_copy : access_move,
              base_of(to), to, base_of(from), from, word_operand(emitter, call, 2),
              emit_site(emitter, call));
  } else if (g_str_has_prefix(callee, "llvm.memset.")) {
    guard_bytes(emitter, call, access_write, LLVMGetOperand(call, 0),
                word_operand(emitter, call, 2));
  } else if (g_str_has_prefix(callee, "llvm.masked.")) {
    guard_masked(emitter, call);
  } else if (strcmp(callee, "memrefCopy") == 0) {
    EMIT_CALL(emitter, emitter->nothing, access_copy_memref, word_operand(emitter, call, 0),
              LLVMGetOperand(call, 1), LLVMGetOperand(call, 2), emit_site(emitter, call));
  } else if (strcmp(callee, "malloc") == 0) {
    drop_spare_bytes(emitter, call);
  } else if (*callee &&
             !g_strv_contains(STRINGS("free", "realloc", "puts", "llvm.assume", "llvm.prefetch.p0"),
                              callee)) {
    guard_library_call(emitter, call);
  }
}

static void guard_instruction(const Emitter *emitter, LLVMValueRef instruction) {
  if (LLVMIsALoadInst(instruction)) {
    guard_load(emitter, instruction, LLVMGetOperand(instruction, 0), LLVMTypeOf(instruction));
  } else if (LLVMIsAStoreInst(instruction)) {
    LLVMValueRef value = LLVMGetOperand(instruction, 0);
    guard_value(emitter, instruction, LLVMIsUndef(value) ? access_erase : access_write,
                LLVMGetOperand(instruction, 1), LLVMTypeOf(value));
  } else if (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction)) {
    LLVMValueRef pointer = LLVMGetOperand(instruction, 0), value = LLVMGetOperand(instruction, 1);
    guard_value(emitter, instruction, access_read, pointer, LLVMTypeOf(value));
    guard_value(emitter, instruction, access_write, pointer, LLVMTypeOf(value));
  } else if (LLVMIsACallInst(instruction)) {
    guard_call(emitter, instruction);
  }
}

/// Emits what stands in for an instruction that manages the stack. False for any other.
static bool replace_stack_instruction(const Emitter *emitter, LLVMValueRef instruction) {
  const char *callee = code_callee(instruction);
  LLVMTypeRef type = LLVMTypeOf(instruction);
  if (LLVMIsAAllocaInst(instruction))
    LLVMReplaceAllUsesWith(
        instruction, EMIT_CALL(emitter, type, access_push, emit_alloca_size(emitter, instruction),
                               emit_word(emitter, LLVMGetAlignment(instruction))));
  else if (g_str_has_prefix(callee, "llvm.stacksave"))
    LLVMReplaceAllUsesWith(instruction, EMIT_CALL(emitter, type, access_stack_top, NULL));
  else if (g_str_has_prefix(callee, "llvm.stackrestore"))
    EMIT_CALL(emitter, type, access_pop_to, LLVMGetOperand(instruction, 0));
  else
    return g_str_has_prefix(callee, "llvm.lifetime.");
  return true;
}

static LLVMValueRef save_stack(const Emitter *emitter, const GPtrArray *instructions) {
  EACH (struct LLVMOpaqueValue, each, instructions)
    if (LLVMIsAAllocaInst(each)) {
      LLVMPositionBuilderBefore(emitter->builder, instructions->pdata[0]);
      return EMIT_CALL(emitter, emitter->pointer, access_stack_top, NULL);
    }
  return NULL;
}

void guard_memory(const Emitter *emitter, const GPtrArray *instructions) {
  LLVMValueRef top = save_stack(emitter, instructions);
  EACH (struct LLVMOpaqueValue, each, instructions) {
    LLVMPositionBuilderBefore(emitter->builder, each);
    if (top && LLVMIsAReturnInst(each))
      EMIT_CALL(emitter, emitter->nothing, access_pop_to, top);
    else if (replace_stack_instruction(emitter, each))
      LLVMInstructionEraseFromParent(each);
    else
      guard_instruction(emitter, each);
  }
}
