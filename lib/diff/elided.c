#include "lib/diff/elided.h"

#include <xxhash.h>

enum { TAG_DIGITS = 16 };

typedef struct {
  int number;
  unsigned sides;
} Tag;

static void append_tag(GString *out, GHashTable *tags, uint64_t value, int side) {
  Tag *tag = g_hash_table_lookup(tags, GSIZE_TO_POINTER(value));
  if (!tag) {
    tag = g_memdup2(&(Tag){(int)g_hash_table_size(tags) + 1}, sizeof *tag);
    g_hash_table_insert(tags, GSIZE_TO_POINTER(value), tag);
  }
  tag->sides |= 1U << side;
  g_string_append_printf(out, ":%d", tag->number);
}

/// The digits of the next long string, with their 0x; or an empty span at the end of the text.
static Span next_long_string(Span text, size_t longest) {
  for (const char *at; (at = span_find(text, "\"0x"));
       text = span_between(at + 1, span_end(text))) {
    const char *end = memchr(at + 1, '"', span_end(text) - at - 1);
    if (end && (size_t)(end - at) > longest && !memchr(at, '\n', end - at))
      return span_between(at + 1, end);
  }
  return (Span){span_end(text), 0};
}

static void append_numbered(GString *out, Span text, GHashTable *tags, int side) {
  for (const char *mark; (mark = memchr(text.data, ELIDED_TAG_MARK, text.length)) &&
                         span_end(text) - mark > TAG_DIGITS;) {
    text_append(span_between(text.data, mark), out);
    append_tag(out, tags, XXH3_64bits(mark + 1, TAG_DIGITS), side);
    text = span_between(mark + 1 + TAG_DIGITS, span_end(text));
  }
  text_append(text, out);
}

static void number_side(GBytes **bytes, size_t longest, GHashTable *tags, int side) {
  Span text = span_of_bytes(*bytes), digits = next_long_string(text, longest);
  if (!text.length || (!digits.length && !memchr(text.data, ELIDED_TAG_MARK, text.length)))
    return;
  GString *out = g_string_new(NULL);
  for (; digits.length; digits = next_long_string(text, longest)) {
    append_numbered(out, span_between(text.data, digits.data), tags, side);
    append_tag(g_string_append(out, ELIDED_WORD), tags, XXH3_64bits(digits.data, digits.length),
               side);
    text = span_between(span_end(digits), span_end(text));
  }
  append_numbered(out, text, tags, side);
  g_bytes_unref(*bytes);
  *bytes = g_string_free_to_bytes(out);
}

int elided_number_tags(GBytes *texts[2], size_t longest) {
  g_autoptr(GHashTable) tags = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  for (int side = 0; side < 2; side++)
    number_side(&texts[side], longest, tags, side);
  unsigned alone = 0;
  GHashTableIter each;
  g_hash_table_iter_init(&each, tags);
  for (gpointer tag = NULL; g_hash_table_iter_next(&each, NULL, &tag);)
    alone |= ((const Tag *)tag)->sides % 3;
  return __builtin_popcount(alone);
}
