#include "lib/worker/ir/constants.h"

#include <xxhash.h>

#include "lib/diff/elided.h"
#include "lib/worker/ir/context.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/Constants.h"

static bool has_used_addresses;

static uint64_t tag_of(const PrintStyle *style, const void *address, Span bytes) {
  enum { QUICKLY_HASHED = 64 << 10 };
  if (style->tagging != TAG_BY_ADDRESS || (bytes.data && bytes.length <= QUICKLY_HASHED) ||
      (address == bytes.data && mlirshContextMayWriteResource(context_for_jobs(), bytes.data)))
    return XXH3_64bits(bytes.data, bytes.length);
  has_used_addresses = true;
  return (uintptr_t)address;
}

const char *constants_history(const Module *module) {
  return has_used_addresses ? module->history->str : NULL;
}

size_t constants_stand_in_size(const PrintStyle *style) {
  return (style->elide_resources.value / 2 / sizeof(uint64_t) + 1) * sizeof(uint64_t);
}

Span constants_stand_in(Span blob, void *data) {
  const PrintStyle *style = data;
  size_t size = constants_stand_in_size(style);
  if (blob.length < size)
    return blob;
  if (!style->tagging)
    return (Span){blob.data, size};
  uint64_t *stand_in = g_malloc0(size);
  *stand_in = tag_of(style, blob.data, blob);
  return (Span){(const char *)stand_in, size};
}

typedef struct {
  const PrintStyle *style;
  GHashTable *by_op;
  GHashTable *by_constant;
} Tagger;

static void note_constant(MlirOperation op, MlirAttribute constant, Span bytes, void *data) {
  const Tagger *tagger = data;
  gpointer tag = g_hash_table_lookup(tagger->by_constant, constant.ptr);
  if (!tag) {
    bool needs_text = !bytes.data && tagger->style->tagging == TAG_BY_CONTENT;
    g_autofree char *text = needs_text ? attribute_text(constant, NULL) : NULL;
    tag = GSIZE_TO_POINTER(tag_of(tagger->style, constant.ptr, text ? span_of(text) : bytes));
    g_hash_table_insert(tagger->by_constant, (gpointer)constant.ptr, tag);
  }
  gpointer both[] = {g_hash_table_lookup(tagger->by_op, op.ptr), tag};
  g_hash_table_insert(tagger->by_op, op.ptr,
                      GSIZE_TO_POINTER(XXH3_64bits((const void *)both, sizeof both)));
}

GHashTable *constants_tags(const Module *module, const PrintStyle *style) {
  g_autoptr(GHashTable) by_constant = g_hash_table_new(NULL, NULL);
  Tagger tagger = {style, g_hash_table_new(NULL, NULL), by_constant};
  bool is_here = module->backend->abilities & CAN_USE_DIALECTS;
  has_used_addresses |= !is_here && style->tagging == TAG_BY_ADDRESS;
  if (style->tagging && is_here)
    mlirshOperationWalkElided(module->op, printing_flags_new(style), note_constant, &tagger);
  return tagger.by_op;
}
