#include "lib/diff/align.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "lib/support/error.h"
#include "lib/support/program.h"

typedef struct {
  const AlignItem *items;
  int count;
} Items;

static void pair(Items a, int i, Items b, int k, int *partners) {
  partners[a.items[i].line] = b.items[k].line;
}

/// Keeps the items whose key the other list has too; no other can match.
static GArray *shared_with(Items own, Items other) {
  g_autoptr(GHashTable) keys = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < other.count; i++)
    g_hash_table_add(keys, GSIZE_TO_POINTER(other.items[i].key));
  GArray *shared = g_array_sized_new(false, false, sizeof(AlignItem), own.count);
  for (int i = 0; i < own.count; i++)
    if (g_hash_table_contains(keys, GSIZE_TO_POINTER(own.items[i].key)))
      g_array_append_val(shared, own.items[i]);
  return shared;
}

static Items items_of(const GArray *array) {
  return (Items){(const AlignItem *)array->data, (int)array->len};
}

static void pair_ends(Items *a, Items *b, int *partners) {
  for (; a->count && b->count && a->items->key == b->items->key; a->count--, b->count--) {
    pair(*a, 0, *b, 0, partners);
    a->items++;
    b->items++;
  }
  while (a->count && b->count && a->items[a->count - 1].key == b->items[b->count - 1].key) {
    a->count--;
    b->count--;
    pair(*a, a->count, *b, b->count, partners);
  }
}

static GString *keys_as_lines(Items items) {
  enum { DIGITS = 11 };
  GString *text = g_string_set_size(g_string_new(NULL), (size_t)items.count * (DIGITS + 1));
  char *at = text->str;
  for (int i = 0; i < items.count; i++, *at++ = '\n')
    for (int digit = 0; digit < DIGITS; digit++)
      *at++ = (char)('0' + (items.items[i].key >> 6 * digit & 63));
  return text;
}

static bool pair_by_diff(Items a, Items b, int *partners, GError **error) {
  g_autoptr(GString) left = keys_as_lines(a);
  g_autoptr(GString) right = keys_as_lines(b);
  g_auto(ProgramResult) result = {0};
  // Each run of equal lines is printed as its first line on either side, and its length.
  if (!program_capture(
          STRINGS("diff", "--speed-large-files", "--unchanged-group-format=%df %dF %dn\n",
                  "--changed-group-format=", "--old-group-format=", "--new-group-format=", "-",
                  "/dev/fd/3"),
          (Span){left->str, left->len}, &(Span){right->str, right->len}, &result, error))
    return false;
  if (!WIFEXITED(result.status) || WEXITSTATUS(result.status) > 1)
    return fail(error, FAILURE_IO, "diff failed: %.*s", SPAN_ARGS(span_of_bytes(result.err)));
  g_autofree char *runs = span_copy(span_of_bytes(result.out));
  for (char *at = runs; *at && at[1];) {
    long i = strtol(at, &at, 10) - 1, k = strtol(at, &at, 10) - 1, length = strtol(at, &at, 10);
    if (i < 0 || k < 0 || length <= 0 || i + length > a.count || k + length > b.count)
      return fail(error, FAILURE_IO, "diff is not GNU diff");
    while (length--)
      pair(a, (int)i++, b, (int)k++, partners);
  }
  return true;
}

bool align(const GArray *a, const GArray *b, int *partners, GError **error) {
  Items left = items_of(a), right = items_of(b);
  pair_ends(&left, &right, partners);
  g_autoptr(GArray) left_shared = shared_with(left, right);
  g_autoptr(GArray) right_shared = shared_with(right, left);
  left = items_of(left_shared);
  right = items_of(right_shared);
  pair_ends(&left, &right, partners);
  return !left.count || !right.count || pair_by_diff(left, right, partners, error);
}
