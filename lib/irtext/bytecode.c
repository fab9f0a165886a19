// The format is described in MLIR's BytecodeFormat.md. Its writer puts the strings after the
// resources, so a change of their length moves nothing that is aligned.
#include "lib/irtext/bytecode.h"

#define MAGIC "ML\xefR"
#define PRODUCER "MLIR"

enum { STRING_SECTION = 0, IS_ALIGNED = 0x80, NUMBER_BYTES = 8 };

/// Takes up to `length` bytes off `rest`.
static Span take(Span *rest, uint64_t length) {
  Span taken = {rest->data, MIN(length, rest->length)};
  *rest = span_between(span_end(taken), span_end(*rest));
  return taken;
}

static uint64_t take_fixed(Span *rest, size_t length) {
  Span bytes = take(rest, length);
  uint64_t value = 0;
  memcpy(&value, bytes.data, bytes.length);
  return GUINT64_FROM_LE(value);
}

/// The trailing zeros of the first byte count the bytes that follow.
static uint64_t take_number(Span *rest) {
  unsigned first = take_fixed(rest, 1);
  if (!first)
    return take_fixed(rest, NUMBER_BYTES);
  int more = __builtin_ctz(first);
  return (take_fixed(rest, more) << 8 | first) >> (more + 1);
}

static void append_number(GString *out, uint64_t value) {
  int length = MAX(1, ((int)g_bit_storage(value) + 6) / 7);
  bool is_long = length > NUMBER_BYTES;
  if (is_long)
    g_string_append_c(out, '\0');
  uint64_t encoded = GUINT64_TO_LE(is_long ? value : (value << 1 | 1) << (length - 1));
  g_string_append_len(out, (const char *)&encoded, MIN(length, NUMBER_BYTES));
}

/// The section has a count, the lengths in reverse order, and the strings, each with a NUL.
static GString *rename_in_section(Span section, Span from, Span to) {
  GString *out = g_string_new(NULL);
  uint64_t count = take_number(&section);
  append_number(out, count);
  const char *end = span_end(section), *found = NULL;
  for (uint64_t i = 0; i < count && section.length; i++) {
    uint64_t length = take_number(&section);
    length = MIN(length, (uint64_t)MAX(end - section.data, 0));
    end -= length;
    bool matches = span_equal((Span){end, length}, from);
    found = matches ? end : found;
    append_number(out, matches ? to.length : length);
  }
  if (found) {
    text_append(take(&section, found - section.data), out);
    take(&section, from.length);
    text_append(to, out);
  }
  text_append(section, out);
  return out;
}

/// Takes all that comes before the sections off `rest`, and gives the producer. That is empty if
/// this is no bytecode.
static Span take_header(Span *rest) {
  if (!span_is(take(rest, strlen(MAGIC)), MAGIC)) {
    take(rest, rest->length);
    return span_of("");
  }
  take_number(rest); // The version.
  Span producer = take(rest, strnlen(rest->data, rest->length));
  take(rest, 1);
  return producer;
}

typedef struct {
  unsigned kind;
  const char *length_at;
  Span contents;
} Section;

/// `start` is that of the whole bytecode, from which alignment counts.
static Section take_section(const char *start, Span *rest) {
  unsigned kind = take_fixed(rest, 1);
  const char *length_at = rest->data;
  uint64_t length = take_number(rest);
  if (kind & IS_ALIGNED) {
    uint64_t alignment = take_number(rest);
    take(rest, -(uint64_t)(rest->data - start) & (alignment - 1));
  }
  return (Section){
      .kind = kind & ~IS_ALIGNED, .length_at = length_at, .contents = take(rest, length)};
}

GBytes *bytecode_rename(GBytes *bytecode, const char *from, const char *to) {
  Span all = span_of_bytes(bytecode), rest = all;
  take_header(&rest);
  while (rest.length) {
    Section section = take_section(all.data, &rest);
    if (section.kind != STRING_SECTION)
      continue;
    g_autoptr(GString) strings = rename_in_section(section.contents, (Span){from, strlen(from) + 1},
                                                   (Span){to, strlen(to) + 1});
    GString *out = g_string_new_len(all.data, section.length_at - all.data);
    append_number(out, strings->len);
    text_append(span_of_string(strings), out);
    text_append(rest, out);
    return g_string_free_to_bytes(out);
  }
  return g_bytes_ref(bytecode);
}

Span bytecode_strings(Span bytecode) {
  Span rest = bytecode;
  take_header(&rest);
  while (rest.length) {
    Section section = take_section(bytecode.data, &rest);
    if (section.kind == STRING_SECTION)
      return section.contents;
  }
  return bytecode;
}

Span bytecode_producer(Span bytecode) {
  return take_header(&bytecode);
}

int bytecode_release(Span bytecode) {
  return producer_release(bytecode_producer(bytecode));
}

int producer_release(Span name) {
  g_autofree char *producer = span_copy(name);
  if (!g_str_has_prefix(producer, PRODUCER))
    return 0;
  return (int)MIN(g_ascii_strtoull(producer + strlen(PRODUCER), NULL, 10), G_MAXINT);
}

bool bytecode_same_sections(Span a, Span b) {
  const char *a_start = a.data, *b_start = b.data;
  take_header(&a);
  take_header(&b);
  while (a.length && b.length) {
    Section ours = take_section(a_start, &a), theirs = take_section(b_start, &b);
    if (ours.kind != theirs.kind || !span_equal(ours.contents, theirs.contents))
      return false;
  }
  return !a.length && !b.length;
}
