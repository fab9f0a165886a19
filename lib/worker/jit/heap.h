// The memory of a program under a harness. Blocks lie in slots whose sizes are powers of two, with
// a range of addresses for each size, so a pointer leads to its block without a search.
#ifndef MLIRSH_WORKER_JIT_HEAP_H
#define MLIRSH_WORKER_JIT_HEAP_H

#include "lib/support/error.h"

enum { HEAP_FIRST_SHIFT = 8, HEAP_RANGE_SHIFT = 32, HEAP_RANGES = 25, HEAP_ALIGNMENT = 64 };
enum { HEAP_PADDING = 64 }; ///< The bytes of a fixed value on each side of a block.
#define HEAP_SPAN ((size_t)HEAP_RANGES << HEAP_RANGE_SHIFT)

typedef enum {
  BLOCK_FREED,
  BLOCK_ALLOCATED,
  BLOCK_ARGUMENT,
  BLOCK_STACK,
  BLOCK_GLOBAL,
  BLOCK_CONSTANT
} BlockKind;

typedef struct Block {
  char *start;
  size_t size;
  struct Block *next; ///< In the queue of freed blocks, or on the stack.
  BlockKind kind;
  bool has_shadow; ///< Without one, all of it counts as written.
  uint8_t grain;   ///< These two are for guards/marks.c.
  uint32_t *marks;
} Block;

typedef struct {
  Block *blocks;
  size_t used, kept, freed;                    ///< Counts of slots.
  size_t usable, usable_shadow, usable_blocks; ///< The bytes that are more than reserved.
  Block *oldest_freed, *newest_freed;
} HeapRange;

typedef struct {
  char *start;
  HeapRange ranges[HEAP_RANGES];
  uint8_t fill;       ///< The byte in fresh and in freed memory.
  bool tracks_writes; ///< Whether the shadow is kept.
} Heap;

extern Heap heap;

/// Reserves the addresses, if that is still to do.
bool heap_open(GError **error);
/// Frees all blocks but those that were there at the last `heap_keep`.
void heap_reset(void);
void heap_keep(void);

/// Null if there is no room. Arguments, globals and constants count as written, and are not filled.
Block *heap_allocate(size_t size, size_t alignment, BlockKind kind);
void heap_release(Block *block);

static inline bool heap_holds(const void *pointer) {
  return (uintptr_t)pointer - (uintptr_t)heap.start < HEAP_SPAN;
}

/// The block in whose slot a pointer lies, or null.
static inline Block *heap_find(const void *pointer) {
  if (!heap_holds(pointer))
    return NULL;
  size_t offset = (const char *)pointer - heap.start, index = offset >> HEAP_RANGE_SHIFT;
  size_t slot = (offset & (((size_t)1 << HEAP_RANGE_SHIFT) - 1)) >> (index + HEAP_FIRST_SHIFT);
  return slot < heap.ranges[index].used ? &heap.ranges[index].blocks[slot] : NULL;
}

static inline bool block_holds(const Block *block, const void *at, size_t size) {
  return size <= block->size && (uintptr_t)at - (uintptr_t)block->start <= block->size - size;
}

/// For each byte of the heap, a byte that is 1 while that one has not been written.
static inline char *heap_shadow(const void *pointer) {
  return (char *)pointer + HEAP_SPAN;
}

/// Whether all these bytes of a block have been written.
static inline bool block_is_written(const Block *block, const void *at, size_t size) {
  return !block->has_shadow || !memchr(heap_shadow(at), true, size);
}

/// Readies a block for some of its bytes to become unwritten.
void block_add_shadow(Block *block);

#endif
