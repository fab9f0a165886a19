// Counting and hashing what an op holds, in a way that a recording and its replay agree on.
#define XXH_INLINE_ALL
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "agent/agent.h"

/// What a thread keeps.
typedef struct {
  Measure *measuring;
  Table name_numbers, kind_hashes; // These two and the next are of one context.
  Storage *print_state;
  FILE *scratch;
  char *scratch_text;
  size_t scratch_length;
  struct {
    char *text;
    uint64_t hash;
  } names[MOST_NAMES];
  uint32_t name_count;
} Meter;

static _Thread_local Meter *self;

static uint64_t hash_scratch(void) {
  fflush(self->scratch);
  fseek(self->scratch, 0, SEEK_SET);
  return XXH3_64bits(self->scratch_text, self->scratch_length);
}

/// The names past the limit share the last number.
static uint32_t number_for(Op *op) {
  print_into(self->scratch, SYMBOL_PRINT_NAME, &op->name);
  uint64_t hash = hash_scratch();
  uint32_t number = 0;
  while (number < self->name_count && self->names[number].hash != hash)
    number++;
  if (number < self->name_count || number == MOST_NAMES - 1)
    return number;
  self->names[number].text = strndup(self->scratch_text, self->scratch_length);
  self->names[number].hash = hash;
  return self->name_count++;
}

/// Large constants are left out, since a replay would have to read them all.
static void print_kind(void *given) {
  enum { LONGEST_CONSTANT = 256 };
  Op *op = given;
  print_into(self->scratch, SYMBOL_PRINT_NAME, &op->name);
  for (unsigned i = 0; i < op->result_count; i++)
    print_into(self->scratch, SYMBOL_PRINT_TYPE, &(void *){ir_result_type(op, i)});
  if (!functions[SYMBOL_ATTRIBUTES_OF] || !functions[SYMBOL_NEW_BARE_STATE] ||
      !functions[SYMBOL_PRINT_WITH_STATE])
    return;
  if (!self->print_state) {
    Storage flags;
    CALL(void, NEW_PRINT_FLAGS, Storage *)(&flags);
    if (functions[SYMBOL_ELIDE_ELEMENTS])
      CALL(void, ELIDE_ELEMENTS, Storage *, long)(&flags, LONGEST_CONSTANT);
    self->print_state = malloc(sizeof(Storage));
    CALL(void, NEW_BARE_STATE, Storage *, void *, Storage *, void *, void *)(
        self->print_state, CALL(void *, CONTEXT_OF, void *)(&op->location), &flags, NULL, NULL);
  }
  void *attributes = CALL(void *, ATTRIBUTES_OF, Op *)(op);
  CALL(void, PRINT_WITH_STATE, void *, void *, Storage *,
       bool)(&attributes, stream_to(self->scratch), self->print_state, false);
}

/// Gives a hash that no address goes into.
static uint64_t count_op(Op *op, uint64_t kind) {
  uint32_t *number = table_at(&self->name_numbers, (Word)op->name);
  uint32_t *hash = table_at(&self->kind_hashes, kind);
  if (*hash == UINT32_MAX || *number == UINT32_MAX) {
    pthread_mutex_lock(&print_lock);
    *number = *number == UINT32_MAX ? number_for(op) : *number;
    dare(print_kind, op);
    *hash = (uint32_t)hash_scratch() / 2;
    pthread_mutex_unlock(&print_lock);
  }
  self->measuring->counts[*number]++;
  return *hash;
}

void measure_forget_context(void) {
  if (!self) {
    self = calloc(1, sizeof *self);
    self->scratch = open_memstream(&self->scratch_text, &self->scratch_length);
  }
  table_empty(&self->name_numbers);
  table_empty(&self->kind_hashes);
  free(self->print_state);
  self->print_state = NULL;
}

void measure(Op *op, Measure *into) {
  *into = (Measure){0};
  self->measuring = into;
  ir_fingerprint_shape(op, into->hashes, count_op);
  pthread_mutex_lock(&print_lock);
  into->hashes[0] += blobs_count_changes(&into->is_partial);
  pthread_mutex_unlock(&print_lock);
}

uint32_t measure_write_changes(const Measure *before, const Measure *after, FILE *out) {
  uint32_t ops = 0;
  for (uint32_t i = 0; i < self->name_count; i++) {
    ops += after->counts[i];
    if (before->counts[i] != after->counts[i])
      fprintf(out, "%s%c%d%c", self->names[i].text, 0, (int)(after->counts[i] - before->counts[i]),
              0);
  }
  return ops;
}
