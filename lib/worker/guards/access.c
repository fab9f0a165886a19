#include "lib/worker/guards/access.h"

#include "lib/worker/guards/marks.h"
#include "lib/worker/jit/hosted.h"
#include "lib/worker/jit/trap.h"

enum { STACK_LIMIT = 8 << 20, STACK_ALIGNMENT = 16, DESCRIPTOR_DEPTH = 2, DESCRIPTOR_BYTES = 512 };
enum { PRINTING_TICKS = 32 };

G_GNUC_NO_INLINE static _Noreturn void refuse(const Block *block, const char *at, size_t size,
                                              const Site *site) {
  const char *problem = !block || !block_holds(block, at, size) ? "is out of bounds"
                        : block->kind == BLOCK_FREED            ? "uses freed memory"
                                                                : "writes to a constant";
  trap_stop(RUN_OUT_OF_BOUNDS, site_describe(site, problem));
}

/// Ends the run unless the access is valid. True if the bytes have a shadow.
G_ALWAYS_INLINE static inline bool admit(const void *base, const char *at, size_t size, bool writes,
                                         const Site *site) {
  hosted.ticks_left -= 1 + (int64_t)(MIN(size, HEAP_SPAN) / 16);
  if (!heap_holds(base) || !size)
    return false;
  const Block *block = heap_find(base);
  if (!block || !block_holds(block, at, size) || block->kind == BLOCK_FREED ||
      (writes && block->kind == BLOCK_CONSTANT))
    refuse(block, at, size, site);
  if (writes && block->marks)
    marks_set(at, size, MARK_FIXED);
  return block->has_shadow;
}

G_GNUC_NO_INLINE static void note_unwritten(const Site *site) {
  if (!hosted.unwritten)
    hosted.unwritten = site_describe(site, "reads memory that was never written");
}

void access_read(const void *base, const char *at, size_t size, const Site *site) {
  if (admit(base, at, size, false, site) && memchr(heap_shadow(at), true, size))
    note_unwritten(site);
}

void access_write(const void *base, const char *at, size_t size, const Site *site) {
  if (admit(base, at, size, true, site))
    memset(heap_shadow(at), false, size);
}

void access_erase(const void *base, const char *at, size_t size, const Site *site) {
  if (heap_find(base))
    block_add_shadow(heap_find(base));
  if (admit(base, at, size, true, site))
    memset(heap_shadow(at), true, size);
}

#define SIZED_ACCESSES(bytes)                                                                      \
  static void read_##bytes(const void *base, const char *at, size_t size G_GNUC_UNUSED,            \
                           const Site *site) {                                                     \
    if (admit(base, at, bytes, false, site) &&                                                     \
        memcmp(heap_shadow(at), &(uint64_t){0}, bytes) != 0)                                       \
      note_unwritten(site);                                                                        \
  }                                                                                                \
  static void write_##bytes(const void *base, const char *at, size_t size G_GNUC_UNUSED,           \
                            const Site *site) {                                                    \
    if (admit(base, at, bytes, true, site))                                                        \
      memset(heap_shadow(at), false, bytes);                                                       \
  }
SIZED_ACCESSES(1)
SIZED_ACCESSES(2)
SIZED_ACCESSES(4)
SIZED_ACCESSES(8)

Access *access_for_size(Access *access, size_t size) {
  static Access *const reads[] = {[1] = read_1, [2] = read_2, [4] = read_4, [8] = read_8};
  static Access *const writes[] = {[1] = write_1, [2] = write_2, [4] = write_4, [8] = write_8};
  if (access == access_erase || size >= G_N_ELEMENTS(reads) || !reads[size])
    return access;
  return access == access_read ? reads[size] : writes[size];
}

void access_lanes(Access *access, const void *base, const char *const *addresses, size_t count,
                  size_t size, const Site *site) {
  for (size_t i = 0; i < count; i++)
    if (addresses[i])
      access(base ?: addresses[i], addresses[i], size, site);
}

void access_move(const void *to_base, const char *to, const void *from_base, const char *from,
                 size_t size, const Site *site) {
  bool has_gaps =
      admit(from_base, from, size, false, site) && memchr(heap_shadow(from), true, size);
  LiftedMarks lifted = marks_lift(from, size);
  if (has_gaps && heap_find(to_base))
    block_add_shadow(heap_find(to_base));
  if (!has_gaps)
    access_write(to_base, to, size, site);
  else if (admit(to_base, to, size, true, site))
    memmove(heap_shadow(to), heap_shadow(from), size);
  marks_put_down(to, lifted);
}

void access_copy(const void *to_base, const char *to, const void *from_base, const char *from,
                 size_t size, const Site *site) {
  access_move(to_base, to, from_base, from, size, site);
  if (to != from && (size_t)ABS(to - from) < size)
    trap_stop(RUN_UNDEFINED, site_describe(site, "copies between overlapping memory"));
}

typedef struct {
  char *allocated, *aligned;
  int64_t offset;
  int64_t sizes_then_strides[];
} Descriptor;

struct UnrankedMemref {
  int64_t rank;
  const Descriptor *descriptor;
};

typedef struct {
  const Descriptor *from, *to;
  int64_t rank;
  size_t element_size;
  const Site *site;
} MemrefCopy;

static void copy_dimension(const MemrefCopy *copy, int64_t dimension, size_t from, size_t to) {
  if (dimension == copy->rank) {
    hosted_spend(1);
    access_move(copy->to->aligned, copy->to->aligned + to * copy->element_size, copy->from->aligned,
                copy->from->aligned + from * copy->element_size, copy->element_size, copy->site);
    return;
  }
  for (int64_t i = 0; i < copy->from->sizes_then_strides[dimension]; i++) {
    copy_dimension(copy, dimension + 1, from, to);
    from += copy->from->sizes_then_strides[copy->rank + dimension];
    to += copy->to->sizes_then_strides[copy->rank + dimension];
  }
}

void access_copy_memref(size_t element_size, const UnrankedMemref *from, const UnrankedMemref *to,
                        const Site *site) {
  MemrefCopy copy = {from->descriptor, to->descriptor, from->rank, element_size, site};
  if (from->rank != to->rank || memcmp(copy.from->sizes_then_strides, copy.to->sizes_then_strides,
                                       copy.rank * sizeof(int64_t)) != 0)
    trap_stop(RUN_OUT_OF_BOUNDS, site_describe(site, "gets sizes that do not fit"));
  copy_dimension(&copy, 0, copy.from->offset, copy.to->offset);
}

/// The library prints one entry even of an empty dimension. That does no harm close to the start,
/// where there is at least padding.
static void show_dimension(const UnrankedMemref *memref, size_t element_size, int64_t dimension,
                           size_t offset, bool is_empty, const Site *site) {
  const Descriptor *descriptor = memref->descriptor;
  hosted_spend(PRINTING_TICKS);
  if (dimension == memref->rank) {
    const char *at = descriptor->aligned + offset * element_size;
    if (!is_empty || offset >= HEAP_PADDING / element_size)
      access_read(descriptor->aligned, at, element_size, site);
    if (marks_at(at, element_size))
      marks_print(marks_at(at, element_size));
    return;
  }
  int64_t size = descriptor->sizes_then_strides[dimension];
  for (int64_t i = 0; i < MAX(size, 1); i++) {
    show_dimension(memref, element_size, dimension + 1, offset, is_empty || !size, site);
    offset += descriptor->sizes_then_strides[memref->rank + dimension];
  }
}

void access_show(const UnrankedMemref *memref, size_t element_size, const Site *site) {
  show_dimension(memref, element_size, 0, memref->descriptor->offset, false, site);
}

void access_show_parts(int64_t rank, const void *descriptor, size_t element_size,
                       const Site *site) {
  access_show(&(UnrankedMemref){rank, descriptor}, element_size, site);
}

/// A memref is passed as a pointer to descriptors on the stack, which point to its data.
static void hand_over(const void *pointer, int depth) {
  Block *block = heap_find(pointer);
  if (!block)
    return;
  block->has_shadow = false;
  marks.are_lost |= block->marks != NULL;
  if (depth && block->kind == BLOCK_STACK && block->size <= DESCRIPTOR_BYTES)
    for (size_t i = 0; i < block->size / sizeof(void *); i++)
      hand_over(((void **)block->start)[i], depth - 1);
}

void access_hand_over(const void *pointer) {
  hand_over(pointer, DESCRIPTOR_DEPTH);
}

void *access_push(size_t size, size_t alignment) {
  Block *block = hosted_allocate(size, alignment, BLOCK_STACK);
  block->next = hosted.stack;
  hosted.stack = block;
  hosted.stack_bytes += MAX(size, STACK_ALIGNMENT);
  if (hosted.stack_bytes > STACK_LIMIT)
    trap_stop(RUN_CRASHED, "the program overflows its stack");
  return block->start;
}

Block *access_stack_top(void) {
  return hosted.stack;
}

void access_pop_to(const Block *top) {
  while (hosted.stack && hosted.stack != top) {
    Block *block = hosted.stack;
    hosted.stack = block->next;
    hosted.stack_bytes -= MAX(block->size, STACK_ALIGNMENT);
    heap_release(block);
  }
}
