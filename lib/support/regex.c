#include "lib/support/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/// Machine code pays off once a pattern has read about HOT_BYTES. A call costs as much as
/// CALL_BYTES.
enum { MOST_KEPT = 512, HOT_BYTES = 16 << 10, CALL_BYTES = 64 };

typedef struct {
  pcre2_code *code;
  pcre2_match_data *data;
  size_t bytes_read;
} Compiled;

static void compiled_free(void *compiled) {
  pcre2_code_free(((Compiled *)compiled)->code);
  pcre2_match_data_free(((Compiled *)compiled)->data);
  g_free(compiled);
}

/// Null if the pattern is not valid. It lasts until the thread's next call.
static const Compiled *compile(const char *pattern, size_t bytes_to_read) {
  static GPrivate of_thread = G_PRIVATE_INIT((GDestroyNotify)g_hash_table_unref);
  GHashTable *kept = g_private_get(&of_thread);
  if (!kept || g_hash_table_size(kept) > MOST_KEPT)
    g_private_replace(&of_thread,
                      kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, compiled_free));
  Compiled *compiled = g_hash_table_lookup(kept, pattern);
  if (!compiled) {
    int problem = 0;
    PCRE2_SIZE offset = 0;
    g_hash_table_insert(kept, g_strdup(pattern), compiled = g_new0(Compiled, 1));
    compiled->code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_DOLLAR_ENDONLY,
                                   &problem, &offset, NULL);
    compiled->data = pcre2_match_data_create(REGEX_GROUPS, NULL);
  }
  if (compiled->code && compiled->bytes_read < HOT_BYTES &&
      (compiled->bytes_read += CALL_BYTES + bytes_to_read) >= HOT_BYTES)
    pcre2_jit_compile(compiled->code, PCRE2_JIT_COMPLETE);
  return compiled->code ? compiled : NULL;
}

RegexMatch regex_find_after(const char *pattern, Span text, const RegexMatch *previous) {
  const char *start = text.data ?: "";
  size_t offset = previous ? (size_t)(span_end(previous->group[0]) - start) : 0;
  const Compiled *compiled = compile(pattern, text.length - offset);
  if (!compiled)
    return (RegexMatch){0};
  uint32_t options = previous && !previous->group[0].length ? PCRE2_NOTEMPTY_ATSTART : 0;
  int count =
      PCRE2_ERROR_JIT_STACKLIMIT; // Machine code has a small stack, and the interpreter none.
  for (; count == PCRE2_ERROR_JIT_STACKLIMIT; options |= PCRE2_NO_JIT)
    count = pcre2_match(compiled->code, (PCRE2_SPTR)start, text.length, offset, options,
                        compiled->data, NULL);
  RegexMatch match = {.found = count >= 0};
  const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(compiled->data);
  for (int i = 0; i < (count ?: REGEX_GROUPS); i++, bounds += 2)
    if (bounds[0] != PCRE2_UNSET)
      match.group[i] = span_between(start + bounds[0], start + bounds[1]);
  return match;
}

char *regex_capture(const char *pattern, Span text, int group) {
  Span found = regex_find(pattern, text).group[group];
  return g_strndup(found.data, found.length);
}

char *regex_replace(const char *pattern, const char *text, const char *replacement) {
  enum {
    OPTIONS = PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_UNSET_EMPTY |
              PCRE2_SUBSTITUTE_OVERFLOW_LENGTH | PCRE2_NO_JIT
  };
  const Compiled *compiled = compile(pattern, 0);
  g_autofree char *replaced = NULL;
  int count = PCRE2_ERROR_NOMEMORY; // Then PCRE2 has set `size` to what it needs.
  for (PCRE2_SIZE size = strlen(text) + CALL_BYTES; compiled && count == PCRE2_ERROR_NOMEMORY;) {
    replaced = g_realloc(replaced, size);
    count = pcre2_substitute(compiled->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, OPTIONS,
                             NULL, NULL, (PCRE2_SPTR)replacement, PCRE2_ZERO_TERMINATED,
                             (PCRE2_UCHAR *)replaced, &size);
  }
  return count >= 0 ? g_steal_pointer(&replaced) : g_strdup(text);
}

char *regex_escape(Span text) {
  GString *pattern = g_string_new(NULL);
  for (size_t i = 0; i < text.length; i++)
    if (g_ascii_isalnum(text.data[i]))
      g_string_append_c(pattern, text.data[i]);
    else
      g_string_append_printf(pattern, "\\x%02x", (guchar)text.data[i]);
  return g_string_free(pattern, false);
}
