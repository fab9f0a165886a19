#include "lib/worker/jit/hosted.h"

#include <stdlib.h>

#include "lib/worker/jit/trap.h"

Hosted hosted;
static GMutex heap_lock;

static void lock_heap(void) {
  if (hosted.has_threads)
    g_mutex_lock(&heap_lock);
}

static void unlock_heap(void) {
  if (hosted.has_threads)
    g_mutex_unlock(&heap_lock);
}

void hosted_spend(size_t ticks) {
  if ((int64_t)ticks > hosted.ticks_left)
    trap_stop(RUN_TOO_LONG, "the program runs for too long");
  hosted.ticks_left -= (int64_t)ticks;
}

Block *hosted_allocate(size_t size, size_t alignment, BlockKind kind) {
  if (size > PTRDIFF_MAX)
    trap_stop(RUN_OUT_OF_BOUNDS, "the program allocates memory of a negative size");
  if (heap.tracks_writes)
    hosted_spend(1 + size / 16);
  lock_heap();
  Block *block = heap_allocate(size, alignment, kind);
  unlock_heap();
  if (!block)
    trap_stop(RUN_TOO_LONG, "the program allocates too much memory");
  return block;
}

static void *allocate_aligned(size_t alignment, size_t size) {
  return hosted_allocate(size, alignment, BLOCK_ALLOCATED)->start;
}

static void *allocate(size_t size) {
  return allocate_aligned(HEAP_ALIGNMENT, size);
}

static void *allocate_zeros(size_t count, size_t size) {
  void *memory = allocate(count * size);
  heap_find(memory)->has_shadow = false;
  return memset(memory, 0, count * size);
}

/// A function may free its argument.
static Block *block_to_free(const void *memory) {
  Block *block = heap_find(memory);
  if (block && block->kind == BLOCK_FREED)
    trap_stop(RUN_OUT_OF_BOUNDS, "the program frees memory twice");
  if (!block || block->start != memory ||
      (block->kind != BLOCK_ALLOCATED && block->kind != BLOCK_ARGUMENT))
    trap_stop(RUN_OUT_OF_BOUNDS, "the program frees memory that was not allocated");
  return block;
}

static void release(void *memory) {
  if (!heap_holds(memory)) {
    free(memory);
    return;
  }
  Block *block = block_to_free(memory);
  lock_heap();
  heap_release(block);
  unlock_heap();
}

static void *reallocate(void *memory, size_t size) {
  if (!memory)
    return allocate(size);
  if (!heap_holds(memory))
    return realloc(memory, size);
  Block *block = block_to_free(memory);
  size_t kept = MIN(block->size, size);
  void *moved = memcpy(allocate(size), memory, kept);
  if (heap.tracks_writes) {
    block_add_shadow(block);
    memcpy(heap_shadow(moved), heap_shadow(memory), kept);
  }
  release(memory);
  return moved;
}

static double count_seconds(void) {
  return (double)++hosted.clock;
}

static int64_t count_nanoseconds(void) {
  return ++hosted.clock * 1000000000;
}

void *hosted_replacement(const char *name) {
  static const struct {
    const char *name;
    void *function;
  } replacements[] = {{"malloc", (void *)allocate},
                      {"aligned_alloc", (void *)allocate_aligned},
                      {"calloc", (void *)allocate_zeros},
                      {"realloc", (void *)reallocate},
                      {"free", (void *)release},
                      {"rtclock", (void *)count_seconds},
                      {"_mlir_ciface_nanoTime", (void *)count_nanoseconds}};
  for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++)
    if (strcmp(name, replacements[i].name) == 0)
      return replacements[i].function;
  return NULL;
}
