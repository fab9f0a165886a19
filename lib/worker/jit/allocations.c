#include "lib/worker/jit/allocations.h"

#include <stdlib.h>

#include "lib/worker/jit/builder.h"

static GHashTable *noted;
static _Thread_local AllocationMode mode; // The program's own threads are not watched.

static void *note(void *memory, size_t to_fill) {
  if (memory && mode == ALLOCATIONS_NOTED)
    g_hash_table_add(noted, memory);
  if (memory && mode == ALLOCATIONS_FILLED)
    memset(memory, 0x5a, to_fill);
  return memory;
}

static void *allocate(size_t size) {
  return note(malloc(size), size);
}

static void *allocate_aligned(size_t alignment, size_t size) {
  return note(aligned_alloc(alignment, size), size);
}

static void *allocate_zeros(size_t count, size_t size) {
  return note(calloc(count, size), 0);
}

static void redirect(const Emitter *emitter, const char *name, void *replacement) {
  LLVMValueRef function = LLVMGetNamedFunction(emitter->module, name);
  if (function && LLVMIsDeclaration(function))
    LLVMReplaceAllUsesWith(function, emit_address(emitter, replacement));
}

void allocations_rewrite(LLVMModuleRef module) {
  g_auto(Emitter) emitter = emitter_new(module);
  redirect(&emitter, "malloc", (void *)allocate);
  redirect(&emitter, "aligned_alloc", (void *)allocate_aligned);
  redirect(&emitter, "calloc", (void *)allocate_zeros);
}

void allocations_set_mode(AllocationMode wanted) {
  noted = noted ?: g_hash_table_new(NULL, NULL);
  mode = wanted;
}

bool allocations_include(const void *address) {
  return g_hash_table_contains(noted, address);
}
