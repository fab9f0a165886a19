// The format is described in MLIR's BytecodeFormat.md. Its writer puts the strings after the
// resources, so a change of their length moves nothing that is aligned.
#include "lib/irtext/bytecode.h"

enum { MAGIC_LENGTH = 4, STRING_SECTION = 0, IS_ALIGNED = 0x80, NUMBER_BYTES = 8 };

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

GBytes *bytecode_rename(GBytes *bytecode, const char *from, const char *to) {
  Span all = span_of_bytes(bytecode), rest = all;
  if (!span_starts_with(all, "ML\xefR"))
    return g_bytes_ref(bytecode);
  take(&rest, MAGIC_LENGTH);
  take_number(&rest);                               // The version.
  take(&rest, strnlen(rest.data, rest.length) + 1); // The producer.
  while (rest.length) {
    uint64_t kind = take_fixed(&rest, 1);
    Span before = span_between(all.data, rest.data);
    uint64_t length = take_number(&rest);
    if (kind & IS_ALIGNED) {
      uint64_t alignment = take_number(&rest);
      take(&rest, -(uint64_t)(rest.data - all.data) & (alignment - 1));
    }
    Span section = take(&rest, length);
    if (kind != STRING_SECTION)
      continue;
    g_autoptr(GString) strings =
        rename_in_section(section, (Span){from, strlen(from) + 1}, (Span){to, strlen(to) + 1});
    GString *out = g_string_new_len(before.data, (gssize)before.length);
    append_number(out, strings->len);
    text_append(span_of_string(strings), out);
    text_append(rest, out);
    return g_string_free_to_bytes(out);
  }
  return g_bytes_ref(bytecode);
}
