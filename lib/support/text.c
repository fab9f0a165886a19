#include "lib/support/text.h"

#include <inttypes.h>
#include <xxhash.h>

#include <fnmatch.h>
#include <time.h>

Span span_of_bytes(GBytes *bytes) {
  gsize length = 0;
  const char *data = bytes ? g_bytes_get_data(bytes, &length) : NULL;
  return (Span){data ?: "", length};
}

GBytes *span_to_bytes(Span span) {
  return g_string_free_to_bytes(g_string_new_len(span.data, (gssize)span.length));
}

char *span_digest(Span span) {
  XXH128_hash_t hash = XXH3_128bits(span.data, span.length);
  return g_strdup_printf("%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

Span span_trim(Span span) {
  while (span.length && g_ascii_isspace(span.data[0]))
    span = (Span){span.data + 1, span.length - 1};
  while (span.length && g_ascii_isspace(span.data[span.length - 1]))
    span.length--;
  return span;
}

bool span_next_line(Span *rest, Span *line) {
  if (!rest->length)
    return false;
  const char *newline = memchr(rest->data, '\n', rest->length);
  *line = span_between(rest->data, newline ?: span_end(*rest));
  *rest = span_between(newline ? newline + 1 : span_end(*rest), span_end(*rest));
  if (line->length && line->data[line->length - 1] == '\r')
    line->length--;
  return true;
}

int span_count_lines(Span text) {
  int count = 0;
  for (Span line; span_next_line(&text, &line);)
    count++;
  return count;
}

Span span_lines(Span text, int first, int last) {
  Span line;
  int number = 1;
  while (number < first && span_next_line(&text, &line))
    number++;
  const char *start = text.data;
  while (number <= last && span_next_line(&text, &line))
    number++;
  return span_between(start, text.data);
}

void text_append(Span piece, void *string) {
  g_string_append_len(string, piece.data, (gssize)piece.length);
}

void text_write(Span piece, void *file) {
  fwrite(piece.data, 1, piece.length, file);
}

void text_collect(Span piece, void *array) {
  g_ptr_array_add(array, span_copy(piece));
}

bool name_matches(const char *glob, const char *name) {
  return name && (strpbrk(glob, "*?[") ? fnmatch(glob, name, 0) == 0 : strstr(name, glob) != NULL);
}

bool text_matches_any(const char *word, const char *const *globs) {
  EACH_STRING (glob, globs)
    if (fnmatch(glob, word, 0) == 0)
      return true;
  return false;
}

int text_compare(gconstpointer a, gconstpointer b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

enum { LONGEST_WORD = 200 };

/// How many letters must be added, dropped or replaced, whatever their case.
/// Two letters that have changed places count as one edit.
static unsigned edit_distance(Span word, const char *other) {
  unsigned rows[3][LONGEST_WORD + 1] = {0};
  for (unsigned i = 0; i <= word.length; i++)
    rows[0][i] = i;
  size_t length = strlen(other);
  for (size_t j = 1; j <= length; j++) {
    unsigned *row = rows[j % 3];
    const unsigned *above = rows[(j + 2) % 3], *two_above = rows[(j + 1) % 3];
    row[0] = j;
    for (size_t i = 1; i <= word.length; i++) {
      bool differs = g_ascii_tolower(word.data[i - 1]) != g_ascii_tolower(other[j - 1]);
      row[i] = MIN(above[i - 1] + differs, MIN(above[i], row[i - 1]) + 1);
      if (i > 1 && j > 1 && word.data[i - 1] == other[j - 2] && word.data[i - 2] == other[j - 1])
        row[i] = MIN(row[i], two_above[i - 2] + 1);
    }
  }
  return rows[length % 3][word.length];
}

static const char *nearest_to(const char *word, const GPtrArray *candidates) {
  size_t length = strlen(word);
  if (length == 0 || length > LONGEST_WORD)
    return NULL;
  unsigned limit = length < 3 ? 1 : MAX(2, length / 3);
  const char *nearest = NULL, *container = NULL;
  unsigned best = limit + 1;
  EACH (const char, candidate, candidates) {
    unsigned distance = edit_distance(span_of(word), candidate);
    if (distance < best) {
      best = distance;
      nearest = candidate;
    }
    if (length >= 4 && strstr(candidate, word) &&
        (!container || strlen(candidate) < strlen(container)))
      container = candidate;
  }
  // A word that is part of a name is more often that name cut short than a far misspelling.
  return container && best > 2 ? container : nearest;
}

char *text_did_you_mean(const char *word, const GPtrArray *candidates) {
  const char *nearest = nearest_to(word, candidates);
  return nearest ? g_strdup_printf("; did you mean '%s'?", nearest) : g_strdup("");
}

void text_append_visible(GString *out, Span text) {
  const char *plain = text.data, *end = span_end(text);
  for (const char *at = text.data; at < end;) {
    guchar byte = *at;
    if ((byte >= ' ' && byte < 0x7f) || byte == '\n' || byte == '\t') {
      at++;
      continue;
    }
    gunichar character = byte < 0x80 ? byte : g_utf8_get_char_validated(at, end - at);
    if (g_unichar_validate(character) && !g_unichar_iscntrl(character)) {
      at = g_utf8_next_char(at);
      continue;
    }
    text_append(span_between(plain, at), out);
    g_string_append_printf(out, "\\%02X", byte);
    plain = ++at;
  }
  text_append(span_between(plain, end), out);
}

char *text_abridge(const char *message) {
  enum { EACH_END = 500 };
  GString *out = g_string_new(NULL);
  for (const char *end = NULL; *message; message = end) {
    end = strchrnul(message, '\n');
    end += *end != '\0';
    if (end - message > 8L * EACH_END) {
      text_append(
          span_between(message, g_utf8_find_prev_char(message, message + EACH_END) ?: message),
          out);
      g_string_append(out, " ... ");
      message = g_utf8_find_next_char(end - EACH_END, NULL);
    }
    text_append(span_between(MIN(message, end), end), out);
  }
  return g_string_free(out, false);
}

bool text_to_int(const char *text, int minimum, int maximum, int *value) {
  gint64 number = 0;
  if (minimum > maximum || !g_ascii_string_to_signed(text, 10, minimum, maximum, &number, NULL))
    return false;
  *value = (int)number;
  return true;
}

Figure figure_seconds(double seconds) {
  Figure figure;
  if (seconds >= 1)
    g_snprintf(figure.text, sizeof figure.text, "%.2f s", seconds);
  else if (seconds >= 1e-5)
    g_snprintf(figure.text, sizeof figure.text, "%.2f ms", seconds * 1e3);
  else
    g_snprintf(figure.text, sizeof figure.text, "%.3f us", seconds * 1e6);
  return figure;
}

Figure figure_bytes(uint64_t bytes) {
  Figure figure;
  g_autofree char *text = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
  g_auto(GStrv) words = g_strsplit(text, "\u00a0", 2); // GLib joins them with a no-break space.
  g_snprintf(figure.text, sizeof figure.text, "%s%s%s", words[0], words[1] ? " " : "",
             words[1] ?: "");
  return figure;
}

double clock_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

const char *span_intern(Span span) {
  g_autofree char *text = span_copy(span);
  return g_intern_string(text);
}
