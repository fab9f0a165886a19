#include "lib/exec/outputs.h"

#include <math.h>

typedef struct {
  Span text;
  bool is_number;
  bool is_float;
  double number;
} Word;

static bool is_word_byte(char byte) {
  return g_ascii_isalnum(byte) || byte == '.' || byte == '_';
}

/// Moves past what MLIR's runtime prints of buffers' layouts and of threads.
static void skip_incidental(Span *rest) {
  static const struct {
    const char *start, *end;
  } parts[] = {{"base@ = ", " rank"},
               {"offset = ", " sizes"},
               {"strides = [", "]"},
               {"Current thread id: ", "\n"}};
  for (const char *before = NULL; before != rest->data;) {
    *rest = span_between(span_trim(*rest).data, span_end(*rest));
    before = rest->data;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
      const char *end = span_starts_with(*rest, parts[i].start)
                            ? span_find((Span){rest->data, MIN(rest->length, 400)}, parts[i].end)
                            : NULL;
      if (end)
        *rest = span_between(end + (*end == ']'), span_end(*rest));
    }
  }
}

static bool next_word(Span *rest, Word *word) {
  skip_incidental(rest);
  const char *at = rest->data, *end = span_end(*rest);
  *word = (Word){{at, 0}, false, false, 0};
  if (at == end)
    return false;
  at += *at == '-' && at + 1 < end && is_word_byte(at[1]);
  if (!is_word_byte(*at++))
    end = at;
  while (at < end &&
         (is_word_byte(*at) || (strchr("+-", *at) && at[-1] == 'e' && g_ascii_isdigit(at[-2]))))
    at++;
  word->text = span_between(rest->data, at);
  *rest = span_between(at, span_end(*rest));
  char digits[64] = "", *stop = NULL;
  memcpy(digits, word->text.data, MIN(word->text.length, sizeof digits - 1));
  // As %p prints it, an address is longer than a 32-bit number and shorter than a 64-bit one.
  size_t hex = g_str_has_prefix(digits, "0x") ? strspn(digits + 2, "0123456789abcdef") : 0;
  if (hex >= 10 && hex <= 12) {
    word->text = span_of("an address");
    return true;
  }
  word->number = g_ascii_strtod(digits, &stop);
  word->is_number = (size_t)(stop - digits) == word->text.length;
  word->is_float = word->is_number && strpbrk(digits, hex ? ".p" : ".en");
  return true;
}

/// The size below which a float counts as zero but for rounding, times the tolerance. It is 1, or
/// less for the line of a tensor or memref whose elements are all smaller.
static double scale_of(Span line) {
  double largest = 0;
  if (!span_find(line, " = dense<["))
    return 1;
  for (Word word; largest < 1 && next_word(&line, &word);)
    largest = word.is_float ? fmax(largest, fabs(word.number)) : largest;
  return largest > 0 ? fmin(largest, 1) : 1;
}

static bool agree(const Word *a, const Word *b, double tolerance, double scale) {
  if (span_equal(a->text, b->text))
    return true;
  if (!a->is_number || !b->is_number || (!a->is_float && !b->is_float && a->number != 0))
    return false;
  return (isnan(a->number) && isnan(b->number)) || a->number == b->number ||
         (isfinite(a->number - b->number) && (a->is_float || b->is_float) &&
          fabs(a->number - b->number) <=
              tolerance * fmax(scale, fmax(fabs(a->number), fabs(b->number))));
}

/// The part of a line around where `rest` starts.
static char *excerpt(Span whole, Span rest) {
  enum { REACH = 50 };
  const char *start = rest.data, *end = rest.data;
  while (start > whole.data && start[-1] != '\n' && rest.data - start < REACH)
    start--;
  while (end < span_end(whole) && *end != '\n' && end - rest.data < REACH)
    end++;
  Span line = span_trim(span_between(start, end));
  return line.length ? span_copy(line) : g_strdup("nothing more");
}

char *outputs_difference(Span expected, Span again, Span got, double tolerance) {
  Span a = expected, b = got, line = {expected.data, 0};
  double scale = 1;
  for (bool more = true; more;) {
    Word wanted, other = {0}, given;
    more = next_word(&a, &wanted) + next_word(&b, &given) > 0;
    if (a.data > span_end(line)) {
      line = span_lines(a, 1, 1);
      scale = scale_of(line);
    }
    bool unstable =
        again.data && next_word(&again, &other) && !agree(&wanted, &other, tolerance, scale);
    if (unstable || agree(&wanted, &given, tolerance, scale))
      continue;
    g_autofree char *before = excerpt(expected, a);
    g_autofree char *after = excerpt(got, b);
    return g_strdup_printf("  before: %s\n  after:  %s", before, after);
  }
  return NULL;
}
