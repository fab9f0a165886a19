#include "lib/worker/check/printed.h"

#include <float.h>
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
  while (at < end && (is_word_byte(*at) || ((*at == '+' || *at == '-') && at[-1] == 'e' &&
                                            at - rest->data > 1 && g_ascii_isdigit(at[-2]))))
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

double printed_largest(Span text) {
  double largest = 0;
  for (Word word; next_word(&text, &word);)
    if (word.is_float && isfinite(word.number))
      largest = fmax(largest, fabs(word.number));
  return largest;
}

/// MLIR's runtime prints a float with six digits.
static const double PRINTED_PRECISION = 2e-5;

/// Rounding by threads moves a float between two runs, and a pass may move it so many times as far.
enum { SCATTER_FACTOR = 2 };

static double uncertainty_between(const Word *a, const Word *b) {
  if (span_equal(a->text, b->text))
    return 0;
  bool is_rounding = a->is_number && b->is_number && (a->is_float || b->is_float) &&
                     isfinite(a->number - b->number);
  return is_rounding ? SCATTER_FACTOR * fabs(a->number - b->number) : INFINITY;
}

static Agreement judge(const Word *a, const Word *b, Tolerance tolerance, double uncertainty) {
  if (span_equal(a->text, b->text))
    return AGREES;
  // A whole number may be a float too, but then only zero has two spellings.
  bool has_bound = !uncertainty_is_exact(uncertainty);
  if (!a->is_number || !b->is_number ||
      (!has_bound && !a->is_float && !b->is_float && (a->number != 0 || b->number != 0)))
    return uncertainty >= FLT_MAX ? MAY_AGREE : DISAGREES;
  if (has_bound || tolerance.relative > 0 || tolerance.spread > 0)
    tolerance.relative = fmax(tolerance.relative, PRINTED_PRECISION);
  return tolerance_judge(&tolerance, a->number, b->number, uncertainty);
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

Difference *printed_difference(const Sample *sample, Span got, Tolerance tolerance,
                               Sightings *sightings) {
  Span expected = sample->printed, again = sample->printed_again;
  const PrintedMark *changes = (const PrintedMark *)sample->printed_marks.data;
  size_t next = 0, count = sample->printed_marks.length / sizeof *changes;
  Mark mark = MARK_FIXED;
  bool uses_marks = tolerance.uses_bounds;
  tolerance.uses_bounds = true; // What two runs of the sample show always counts.
  for (Span a = expected, b = got; a.length || b.length;) {
    Word wanted, other, given;
    next_word(&a, &wanted);
    next_word(&b, &given);
    for (; next < count && changes[next].offset <= wanted.text.data - expected.data; next++)
      mark = changes[next].mark;
    double uncertainty = uses_marks ? uncertainty_of(mark) : 0;
    if (sample->printed_again.length && next_word(&again, &other))
      uncertainty = fmax(uncertainty, uncertainty_between(&wanted, &other));
    if (isinf(uncertainty))
      continue;
    sightings->saw_something |= wanted.text.length != 0;
    sightings->saw_rounded |= !uncertainty_is_exact(uncertainty);
    Agreement agreement = judge(&wanted, &given, tolerance, uncertainty);
    sightings->is_vague |= agreement == MAY_AGREE;
    if (agreement != DISAGREES)
      continue;
    Difference difference = {
        .kind = DIFFERENT_PRINT, .was = excerpt(expected, a), .now = excerpt(got, b)};
    return g_memdup2(&difference, sizeof difference);
  }
  return NULL;
}
