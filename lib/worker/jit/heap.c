#include "lib/worker/jit/heap.h"

#include <sys/mman.h>

enum { PADDING_BYTE = 0x5a, QUARANTINE_BYTES = 1 << 18, GROWTH_BYTES = 1 << 16 };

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
  // Only what is made usable counts against the job's limit on memory.
  char *start =
      mmap(NULL, 3 * HEAP_SPAN, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    return fail_errno(error, "reserve addresses for the program's memory");
  heap.start = start;
  for (size_t i = 0; i < HEAP_RANGES; i++)
    heap.ranges[i].blocks = (Block *)(start + 2 * HEAP_SPAN + (i << HEAP_RANGE_SHIFT));
  return true;
}

void heap_reset(void) {
  for (HeapRange *range = heap.ranges; range < heap.ranges + HEAP_RANGES; range++) {
    range->used = range->kept;
    range->freed = 0;
    for (size_t i = 0; i < range->kept; i++) {
      range->blocks[i].has_shadow = false;
      g_clear_pointer(&range->blocks[i].marks, g_free);
    }
  }
}

void heap_keep(void) {
  for (HeapRange *range = heap.ranges; range < heap.ranges + HEAP_RANGES; range++)
    range->kept = range->used;
}

static bool make_usable(void *start, size_t *usable, size_t needed) {
  if (needed <= *usable)
    return true;
  needed += -needed % GROWTH_BYTES;
  if (mprotect((char *)start + *usable, needed - *usable, PROT_READ | PROT_WRITE))
    return false;
  *usable = needed;
  return true;
}

/// The slot that is to be taken next. A freed one waits for a while, so that a late use is seen.
static size_t next_slot(size_t index) {
  const HeapRange *range = &heap.ranges[index];
  return range->freed * slot_size(index) > QUARANTINE_BYTES
             ? (size_t)(range->oldest_freed - range->blocks)
             : range->used;
}

/// Takes a slot, of which `size` bytes will be used. Null if there is no room.
static char *take_slot(size_t index, size_t size) {
  HeapRange *range = &heap.ranges[index];
  char *start = heap.start + (index << HEAP_RANGE_SHIFT);
  size_t slot = next_slot(index), offset = slot * slot_size(index);
  if (slot == slot_count(index) || !make_usable(start, &range->usable, offset + size) ||
      !make_usable(range->blocks, &range->usable_blocks, (slot + 1) * sizeof(Block)) ||
      (heap.tracks_writes &&
       !make_usable(heap_shadow(start), &range->usable_shadow, offset + size)))
    return NULL;
  if (slot == range->used) {
    range->used++;
  } else {
    range->oldest_freed = range->oldest_freed->next;
    range->freed--;
  }
  return start + offset;
}

Block *heap_allocate(size_t size, size_t alignment, BlockKind kind) {
  alignment = MAX(alignment, HEAP_ALIGNMENT);
  size_t index = 0, needed = MIN(alignment, HEAP_SPAN) + MIN(size, HEAP_SPAN) + HEAP_PADDING;
  while (slot_size(index) < needed)
    index++;
  char *start = index < HEAP_RANGES ? take_slot(index, needed) : NULL;
  if (!start)
    return NULL;
  Block *block = heap_find(start);
  start += HEAP_PADDING;
  start += -(uintptr_t)start % alignment;
  g_free(block->marks);
  *block = (Block){.start = start, .size = size, .kind = kind};
  bool is_fresh = kind == BLOCK_ALLOCATED || kind == BLOCK_STACK;
  memset(start - HEAP_PADDING, PADDING_BYTE, HEAP_PADDING);
  memset(start + size, PADDING_BYTE, HEAP_PADDING);
  if (is_fresh)
    memset(start, heap.fill, size);
  block->has_shadow = is_fresh && heap.tracks_writes;
  if (block->has_shadow)
    memset(heap_shadow(start), true, size);
  return block;
}

void block_add_shadow(Block *block) {
  if (!block->has_shadow)
    memset(heap_shadow(block->start), false, block->size);
  block->has_shadow = true;
}

void heap_release(Block *block) {
  HeapRange *range = &heap.ranges[(size_t)(block->start - heap.start) >> HEAP_RANGE_SHIFT];
  memset(block->start, heap.fill, block->size);
  g_clear_pointer(&block->marks, g_free);
  block->kind = BLOCK_FREED;
  if (range->freed++)
    range->newest_freed->next = block;
  else
    range->oldest_freed = block;
  range->newest_freed = block;
}
