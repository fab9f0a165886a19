#include "lib/worker/jit/repeatable.h"

#include "lib/worker/jit/builder.h"
#include "lib/worker/jit/hosted.h"

static void fill_stack(const Emitter *emitter, LLVMValueRef function) {
  g_autoptr(GPtrArray) instructions = code_instructions(function);
  EACH (struct LLVMOpaqueValue, each, instructions) {
    if (!LLVMIsAAllocaInst(each))
      continue;
    LLVMPositionBuilderBefore(emitter->builder, LLVMGetNextInstruction(each));
    LLVMValueRef fill = emit_load_at(emitter, emitter->byte, &heap.fill);
    LLVMBuildMemSet(emitter->builder, each, fill, emit_alloca_size(emitter, each), 1);
  }
}

static void begin_function(const Emitter *emitter, const char *name) {
  LLVMValueRef function =
      LLVMAddFunction(emitter->module, name, LLVMFunctionType(emitter->nothing, NULL, 0, false));
  LLVMPositionBuilderAtEnd(emitter->builder,
                           LLVMAppendBasicBlockInContext(emitter->context, function, ""));
  LLVMSetCurrentDebugLocation2(emitter->builder, NULL);
}

static GHashTable *variables;

const Variable *repeatable_variable(const char *name) {
  return g_hash_table_lookup(variables, name);
}

static void note_variable(const Emitter *emitter, LLVMValueRef global, const char *start,
                          size_t size) {
  LLVMTypeRef type = LLVMGlobalGetValueType(global);
  while (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
    type = LLVMGetElementType(type);
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  size_t width = LLVMABISizeOfType(emitter->layout, type);
  bool is_plain = (kind == LLVMIntegerTypeKind && width <= sizeof(uint64_t)) ||
                  kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
  Variable variable = {start, size, is_plain ? width : 0, kind != LLVMIntegerTypeKind};
  g_hash_table_insert(variables, g_strdup(code_name(global)),
                      g_memdup2(&variable, sizeof variable));
}

/// Points the uses of each global of a kind at a block, and emits the copy of its first value.
static void move_globals(const Emitter *emitter, BlockKind kind) {
  for (LLVMValueRef global = LLVMGetFirstGlobal(emitter->module); global;
       global = LLVMGetNextGlobal(global)) {
    if (LLVMIsDeclaration(global) || g_str_has_prefix(code_name(global), "llvm.") ||
        LLVMIsThreadLocal(global) ||
        (!LLVMGetFirstUse(global) &&
         (kind == BLOCK_CONSTANT || LLVMGetLinkage(global) == LLVMPrivateLinkage)) ||
        kind != (LLVMIsGlobalConstant(global) ? BLOCK_CONSTANT : BLOCK_GLOBAL))
      continue;
    size_t size = LLVMABISizeOfType(emitter->layout, LLVMGlobalGetValueType(global));
    const Block *block =
        heap_allocate(size, LLVMPreferredAlignmentOfGlobal(emitter->layout, global), kind);
    if (!block)
      continue;
    if (kind == BLOCK_GLOBAL)
      note_variable(emitter, global, block->start, size);
    LLVMValueRef address = emit_word(emitter, (uintptr_t)block->start);
    LLVMReplaceAllUsesWith(global, LLVMConstIntToPtr(address, LLVMTypeOf(global)));
    EMIT_CALL(emitter, emitter->pointer, memcpy, emit_address(emitter, block->start), global,
              emit_word(emitter, size));
  }
}

static int compare_priorities(gconstpointer a, gconstpointer b) {
  return (int)(LLVMConstIntGetSExtValue(LLVMGetAggregateElement(*(LLVMValueRef *)a, 0)) -
               LLVMConstIntGetSExtValue(LLVMGetAggregateElement(*(LLVMValueRef *)b, 0)));
}

static void call_constructors(const Emitter *emitter) {
  LLVMValueRef list = LLVMGetNamedGlobal(emitter->module, "llvm.global_ctors");
  if (!list)
    return;
  g_autoptr(GPtrArray) entries = g_ptr_array_new();
  for (unsigned i = 0; i < LLVMGetArrayLength2(LLVMGlobalGetValueType(list)); i++)
    g_ptr_array_add(entries, LLVMGetAggregateElement(LLVMGetInitializer(list), i));
  g_ptr_array_sort(entries, compare_priorities);
  EACH (struct LLVMOpaqueValue, entry, entries)
    LLVMBuildCall2(emitter->builder, LLVMFunctionType(emitter->nothing, NULL, 0, false),
                   LLVMGetAggregateElement(entry, 1), NULL, 0, "");
  LLVMDeleteGlobal(list);
}

void repeatable_rewrite(LLVMModuleRef module, bool moves_constants) {
  g_auto(Emitter) emitter = emitter_new(module);
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function)) {
    void *replacement = hosted_replacement(code_name(function));
    if (replacement && LLVMIsDeclaration(function))
      LLVMReplaceAllUsesWith(function, emit_address(&emitter, replacement));
    fill_stack(&emitter, function);
  }
  variables = g_hash_table_new(g_str_hash, g_str_equal);
  begin_function(&emitter, REPEATABLE_LOAD);
  if (moves_constants)
    move_globals(&emitter, BLOCK_CONSTANT);
  LLVMBuildRetVoid(emitter.builder);
  begin_function(&emitter, REPEATABLE_RESTART);
  move_globals(&emitter, BLOCK_GLOBAL);
  call_constructors(&emitter);
  LLVMBuildRetVoid(emitter.builder);
}
