#include "lib/worker/exec/heap.h"

#include <sys/mman.h>

enum { PADDING = 64, PADDING_BYTE = 0x5a, QUARANTINE_BYTES = 1 << 18 };
#define LIVE_LIMIT ((size_t)3 << 30)

Heap heap;

static size_t slot_size(size_t range) {
  return (size_t)1 << (range + HEAP_FIRST_SHIFT);
}

static size_t slot_count(size_t range) {
  return ((size_t)1 << HEAP_RANGE_SHIFT) / slot_size(range);
}

bool heap_open(GError **error) {
  if (heap.start)
    return true;
  size_t size = 2 * HEAP_SPAN + 2 * slot_count(0) * sizeof(Block);
  char *start =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    return fail_errno(error, "reserve addresses for the program's memory");
  madvise(start, size, MADV_NOHUGEPAGE);
  madvise(start, size, MADV_DONTDUMP);
  heap.start = start;
  Block *blocks = (Block *)(start + 2 * HEAP_SPAN);
  for (size_t i = 0; i < HEAP_RANGES; blocks += slot_count(i++))
    heap.ranges[i].blocks = blocks;
  return true;
}

void heap_reset(void) {
  for (HeapRange *range = heap.ranges; range < heap.ranges + HEAP_RANGES; range++)
    *range = (HeapRange){.blocks = range->blocks, .used = range->kept, .kept = range->kept};
  heap.live_bytes = 0;
}

void heap_keep(void) {
  for (HeapRange *range = heap.ranges; range < heap.ranges + HEAP_RANGES; range++)
    range->kept = range->used;
}

/// A freed block waits for a while, so that a late use of it is seen.
static Block *take_slot(size_t index) {
  HeapRange *range = &heap.ranges[index];
  bool is_full = range->used == slot_count(index);
  if (!range->freed || (!is_full && range->freed * slot_size(index) <= QUARANTINE_BYTES))
    return is_full ? NULL : &range->blocks[range->used++];
  Block *block = range->oldest_freed;
  range->oldest_freed = block->next;
  range->freed--;
  return block;
}

static size_t footprint(size_t size) {
  return size + slot_size(0);
}

Block *heap_allocate(size_t size, size_t alignment, BlockKind kind) {
  alignment = MAX(alignment, HEAP_ALIGNMENT);
  if (size > LIVE_LIMIT || alignment > LIVE_LIMIT || heap.live_bytes + size > LIVE_LIMIT)
    return NULL;
  size_t index = 0;
  while (slot_size(index) < alignment + size + PADDING)
    index++;
  Block *block = index < HEAP_RANGES ? take_slot(index) : NULL;
  if (!block)
    return NULL;
  char *start = heap.start + (index << HEAP_RANGE_SHIFT) +
                (block - heap.ranges[index].blocks) * slot_size(index) + PADDING;
  start += -(uintptr_t)start % alignment;
  *block = (Block){.start = start, .size = size, .kind = kind};
  heap.live_bytes += footprint(size);
  bool is_fresh = kind == BLOCK_ALLOCATED || kind == BLOCK_STACK;
  memset(start - PADDING, PADDING_BYTE, PADDING);
  memset(start + size, PADDING_BYTE, PADDING);
  if (is_fresh)
    memset(start, heap.fill, size);
  if (heap.tracks_writes)
    memset(heap_shadow(start), is_fresh, size);
  return block;
}

void heap_release(Block *block) {
  HeapRange *range = &heap.ranges[(size_t)(block->start - heap.start) >> HEAP_RANGE_SHIFT];
  memset(block->start, heap.fill, block->size);
  heap.live_bytes -= footprint(block->size);
  block->kind = BLOCK_FREED;
  if (range->freed++)
    range->newest_freed->next = block;
  else
    range->oldest_freed = block;
  range->newest_freed = block;
}
