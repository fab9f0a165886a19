#include "lib/worker/guards/marks.h"

#include "lib/worker/jit/heap.h"
#include "lib/worker/jit/trap.h"

Marks marks;

typedef struct {
  const Site *site;
  const char *problem;
} Cause;

static LIST_OF(Cause) causes;

Mark mark_of_poison(const Site *site, const char *problem) {
  LIST_APPEND(causes, (Cause){site, problem});
  return UINT32_MAX - (causes.count - 1);
}

const char *mark_cause(Mark mark) {
  if (mark <= MARK_UNKNOWN)
    return NULL;
  const Cause *cause = &causes.at[MIN(UINT32_MAX - mark, (Mark)causes.count - 1)];
  return site_describe(cause->site, cause->problem);
}

static Block results;

void marks_reset(void) {
  GArray *printed = marks.printed ?: g_array_new(false, false, sizeof(PrintedMark));
  marks = (Marks){.printed = g_array_set_size(printed, 0)};
  marks_open_results(NULL, 0);
}

void marks_open_results(char *start, size_t size) {
  g_free(results.marks);
  results = (Block){.start = start, .size = size};
}

static void stop_if_poison(Mark mark) {
  if (mark > MARK_UNKNOWN)
    trap_stop(RUN_UNDEFINED, mark_cause(mark));
}

void marks_decide(Mark mark) {
  stop_if_poison(mark);
  marks.is_unsteady |= mark > MARK_EXACT;
}

void marks_let_go(Mark mark) {
  stop_if_poison(mark);
  marks.are_lost |= mark > MARK_EXACT;
}

void marks_print(Mark mark) {
  stop_if_poison(mark);
  guint count = marks.printed->len;
  PrintedMark *last = count ? &g_array_index(marks.printed, PrintedMark, count - 1) : NULL;
  if (mark == (last ? last->mark : MARK_FIXED))
    return;
  int64_t offset = ftell(stdout);
  if (last && last->offset == offset)
    last->mark = MAX(last->mark, mark);
  else
    g_array_append_val(marks.printed, ((PrintedMark){offset, mark}));
}

// A block that has marks has one for each `1 << grain` bytes.

static inline Block *block_of(const void *at, size_t size) {
  Block *block = heap_find(at) ?: &results;
  return size && block_holds(block, at, size) ? block : NULL;
}

Mark marks_at(const void *at, size_t size) {
  const Block *block = block_of(at, size);
  if (!block || !block->marks)
    return MARK_FIXED;
  size_t offset = (const char *)at - block->start;
  Mark mark = MARK_FIXED;
  for (size_t i = offset >> block->grain; i <= (offset + size - 1) >> block->grain; i++)
    mark = MAX(mark, block->marks[i]);
  return mark;
}

G_GNUC_NO_INLINE static void refine(Block *block, int grain) {
  g_autofree Mark *coarse = block->marks;
  size_t count = (block->size >> grain) + 1;
  block->marks = g_new0(Mark, count);
  for (size_t i = 0; coarse && i < count; i++)
    block->marks[i] = coarse[i >> (block->grain - grain)];
  block->grain = grain;
  marks.are_stored = true;
}

void marks_set(const void *at, size_t size, Mark mark) {
  enum { COARSEST = 8 };
  Block *block = block_of(at, size);
  if (!block)
    marks_let_go(mark);
  if (!block || (!block->marks && !mark))
    return;
  size_t offset = (const char *)at - block->start;
  int grain = __builtin_ctzll(offset | size | COARSEST);
  if (!block->marks || grain < block->grain)
    refine(block, grain);
  for (size_t i = offset >> block->grain; i < (offset + size) >> block->grain; i++)
    block->marks[i] = mark;
}

void marks_load(const char *at, size_t size, size_t count, Mark *loaded) {
  for (size_t i = 0; i < count; i++)
    loaded[i] = marks_at(at + i * size, size);
}

void marks_store(const char *at, size_t size, size_t count, const Mark *stored) {
  for (size_t i = 0; i < count; i++)
    marks_set(at + i * size, size, stored[i]);
}

void marks_gather(const char *const *addresses, size_t size, size_t count, Mark *loaded) {
  for (size_t i = 0; i < count; i++)
    if (addresses[i])
      loaded[i] = marks_at(addresses[i], size);
}

void marks_scatter(const char *const *addresses, size_t size, size_t count, const Mark *stored) {
  for (size_t i = 0; i < count; i++)
    if (addresses[i])
      marks_set(addresses[i], size, stored[i]);
}

LiftedMarks marks_lift(const char *at, size_t size) {
  const Block *block = block_of(at, size);
  if (!block || !block->marks)
    return (LiftedMarks){0};
  int grain = __builtin_ctzll((size_t)(at - block->start) | size | (size_t)1 << block->grain);
  LiftedMarks lifted = {g_new(Mark, size >> grain), size >> grain, (size_t)1 << grain};
  marks_load(at, lifted.size, lifted.count, lifted.at);
  return lifted;
}

void marks_put_down(const char *at, LiftedMarks lifted) {
  marks_store(at, lifted.size, lifted.count, lifted.at);
  g_free(lifted.at);
}
