#include "lib/lit/checks/pattern.h"

#include "lib/support/json.h"
#include "lib/support/regex.h"

enum { MOST_WORDS = 1000, LONGEST_HOLE = 200 };

/// A name or number with the holes that touch it, or a mark of punctuation.
typedef struct {
  Span text;
  Span gap; // The spaces before it.
  GString *regex;
  GPtrArray *defined; // Variables.
  int weight;         // How much a match of it tells.
  bool has_holes;
  bool is_stale; // It uses a variable that has no value.
} Word;

struct Pattern {
  GArray *words;
  GPtrArray *terms; // Its names and numbers, outside any hole.
  char *whole;      // Its regular expression.
  bool is_literal;
};

static void append_escaped(GString *regex, Span text) {
  g_autofree char *escaped = regex_escape(text);
  g_string_append(regex, escaped);
}

/// The `{{...}}` or `[[...]]` that starts `text`; or empty.
static Span hole_at(Span text) {
  const char *end = span_starts_with(text, "{{") ? span_find(text, "}}") : NULL;
  if (span_starts_with(text, "[[") && !span_starts_with(text, "[[[")) {
    int depth = 0;
    for (end = text.data + 2; end + 1 < span_end(text) && (depth || *end != ']'); end++)
      if (*end == '\\')
        end++;
      else
        depth += (*end == '[') - (*end == ']');
  }
  return end && end + 2 <= span_end(text) ? span_between(text.data, end + 2) : (Span){0};
}

static void add_hole(Word *word, Span hole, const json_t *values, json_t *own) {
  g_autofree char *inside = g_strndup(hole.data + 2, hole.length - 4);
  char *colon = strchr(inside, ':');
  word->has_holes = true;
  if (*hole.data == '{') {
    g_string_append_printf(word->regex, "(?:%s)", inside);
  } else if (strchr("#@", *inside)) {
    g_string_append(word->regex, "[-\\w]+");
  } else if (colon) {
    *colon = '\0';
    g_ptr_array_add(word->defined, g_strdup(inside));
    json_object_set_new_nocheck(own, inside, json_true());
    g_string_append_printf(word->regex, "(?:%s)", colon + 1);
  } else if (json_object_get(values, inside) && !json_object_get(own, inside)) {
    append_escaped(word->regex, span_of(json_get_string(values, inside)));
    word->weight += 3;
  } else {
    g_string_append(word->regex, ".*");
    word->is_stale |= !json_object_get(own, inside);
  }
}

static bool is_in_term(char c) {
  return g_ascii_isalnum(c) || c == '_';
}

static bool is_in_word(char c) {
  return is_in_term(c) || c == '.' || c == '$';
}

static bool is_sigil(char c) {
  return c && strchr("%^#!@", c);
}

static void word_clear(void *word) {
  g_string_free(((Word *)word)->regex, true);
  g_ptr_array_unref(((Word *)word)->defined);
}

Pattern *pattern_new(Span text, bool is_literal, const json_t *values) {
  Pattern *pattern = g_new(Pattern, 1);
  *pattern = (Pattern){g_array_new(false, false, sizeof(Word)),
                       g_ptr_array_new_with_free_func(g_free), NULL, is_literal};
  g_array_set_clear_func(pattern->words, word_clear);
  g_autoptr(json_t) own = json_object();
  g_autoptr(GString) whole = g_string_new(NULL);
  for (Span rest = span_trim(text); rest.length;) {
    const char *start = span_trim(rest).data, *at = start, *end = span_end(rest);
    Word word = {.gap = span_between(rest.data, start),
                 .regex = g_string_new(NULL),
                 .defined = g_ptr_array_new_with_free_func(g_free)};
    for (bool goes_on = true; goes_on && at < end;) {
      Span piece = is_literal ? (Span){0} : hole_at(span_between(at, end));
      if (at > start && !piece.length && !is_in_word(*at))
        break;
      goes_on = piece.length || is_in_word(*at) || is_sigil(*at);
      if (piece.length) {
        add_hole(&word, piece, values, own);
      } else {
        for (piece = (Span){at, 1};
             is_in_term(*at) && at + piece.length < end && is_in_term(at[piece.length]);)
          piece.length++;
        if (is_in_term(*at))
          g_ptr_array_add(pattern->terms, span_copy(piece));
        append_escaped(word.regex, piece);
        word.weight += (int)piece.length;
      }
      at = span_end(piece);
    }
    word.text = span_between(start, at);
    g_string_append_printf(whole, "%s%s", word.gap.length ? "\\s+" : "", word.regex->str);
    g_array_append_val(pattern->words, word);
    rest = span_between(at, end);
  }
  pattern->whole = g_strdup(whole->str);
  return pattern;
}

void pattern_free(Pattern *pattern) {
  g_array_unref(pattern->words);
  g_ptr_array_unref(pattern->terms);
  g_free(pattern->whole);
  g_free(pattern);
}

double pattern_likeness(const Pattern *pattern, Span line) {
  size_t all = 0, found = 0;
  EACH (const char, term, pattern->terms) {
    size_t length = strlen(term), kept = length;
    while (2 * kept > length && !memmem(line.data, line.length, term, kept))
      kept--;
    all += length;
    found += 2 * kept > length ? kept : 0;
  }
  return found == all && regex_find(pattern->whole, line).found
             ? PATTERN_MATCHES
             : (double)found / (double)MAX(all, 1);
}

static GArray *split_words(Span line) {
  GArray *words = g_array_new(false, false, sizeof(Span));
  for (Span rest = span_trim(line); rest.length;) {
    Span word = {rest.data, 1};
    while (word.length < rest.length && (is_in_word(*word.data) || is_sigil(*word.data)) &&
           is_in_word(*span_end(word)))
      word.length++;
    g_array_append_val(words, word);
    rest = span_trim(span_between(span_end(word), span_end(rest)));
  }
  return words;
}

/// How many characters two words share at their ends, if that is most of the first; or 0.
static int shared_length(Span a, Span b) {
  size_t most = MIN(a.length, b.length), front = 0, back = 0;
  while (front < most && a.data[front] == b.data[front])
    front++;
  while (front + back < most && span_end(a)[-1 - (int)back] == span_end(b)[-1 - (int)back])
    back++;
  return 2 * (front + back) > a.length ? (int)(front + back) : 0;
}

static bool is_same_sort(Span a, Span b) {
  return *a.data == *b.data || (g_ascii_isalpha(*a.data) && g_ascii_isalpha(*b.data)) ||
         (g_ascii_isdigit(*a.data) && g_ascii_isdigit(*b.data));
}

static Span join(const GArray *words, int from, int to) {
  return span_between(g_array_index(words, Span, from).data,
                      span_end(g_array_index(words, Span, to - 1)));
}

/// The words of the line from `from` to before `to`, which one of the pattern stands for.
typedef struct {
  int from, to;
  bool matches; // Otherwise it is only alike.
} Range;

typedef struct {
  int score;
  int taken; // How many words of the line the pattern's takes here; -1 to skip one of those.
  bool matches;
} Cell;

/// The best way to go on from each word of the line, given that of the next word of the pattern.
static void fill_row(const Pattern *pattern, int index, const GArray *line, Cell *row,
                     const Cell *below) {
  enum { CHARACTER = 2 * LONGEST_HOLE, SKIP = CHARACTER / 4 };
  const Word *word = &g_array_index(pattern->words, Word, index);
  bool is_last = index + 1 == (int)pattern->words->len;
  // A pattern may start or end inside a name, as `func` does in `func.func`.
  g_autofree char *regex = g_strconcat(index ? "^" : "^(?:\\S*?\\W)??", word->regex->str,
                                       is_last ? "(?:\\b[\\w.]*)?$" : "$", NULL);
  int count = (int)line->len;
  for (int j = count - 1; j >= 0; j--) {
    int skipping = row[j + 1].score - (index ? SKIP : 0);
    int alike = !word->has_holes ? shared_length(word->text, join(line, j, j + 1))
                : is_sigil(*word->text.data) && *word->text.data == *join(line, j, j + 1).data
                    ? word->weight + 1
                    : 0;
    row[j] = below[j].score >= skipping ? (Cell){below[j].score, 0} : (Cell){skipping, -1};
    if (alike && below[j + 1].score + CHARACTER * alike / 2 >= row[j].score)
      row[j] = (Cell){below[j + 1].score + CHARACTER * alike / 2, 1};
    for (int taken = 1; taken <= MIN(count - j, word->has_holes ? LONGEST_HOLE : 1); taken++) {
      // A wildcard takes all that it can, and a variable as little.
      int score = below[j + taken].score + CHARACTER * (word->weight + 1) +
                  (word->defined->len ? -SKIP * taken : taken);
      if (score >= row[j].score && !word->is_stale &&
          regex_find(regex, join(line, j, j + taken)).found)
        row[j] = (Cell){score, taken, true};
    }
  }
}

/// The best way to pair the words in order. A word that has no partner gets an empty range.
static Range *pair_words(const Pattern *pattern, const GArray *line) {
  int rows = (int)pattern->words->len;
  size_t width = line->len + 1;
  g_autofree Cell *cells = g_new0(Cell, (rows + 1) * width);
  for (int i = rows - 1; i >= 0; i--)
    fill_row(pattern, i, line, cells + i * width, cells + (i + 1) * width);
  Range *ranges = g_new0(Range, rows + 1);
  for (int i = 0, j = 0; i < rows && j < (int)line->len;) {
    Cell cell = cells[i * width + j];
    if (cell.taken >= 0)
      ranges[i++] = (Range){j, j + cell.taken, cell.matches};
    j += ABS(cell.taken);
  }
  return ranges;
}

/// Beyond the last partner at each end, a word is replaced by one of its sort.
static Range extent_of(const Pattern *pattern, const Range *ranges, const GArray *line) {
  int count = (int)pattern->words->len, first = 0, last = count - 1;
  while (first < count && ranges[first].from == ranges[first].to)
    first++;
  if (first == count)
    return (Range){0, (int)line->len};
  while (ranges[last].from == ranges[last].to)
    last--;
  Range all = {ranges[first].from, ranges[last].to};
  const Word *words = (const Word *)pattern->words->data;
  for (int i = first - 1;
       i >= 0 && all.from > 0 && is_same_sort(words[i].text, join(line, all.from - 1, all.from));
       i--)
    all.from--;
  for (int i = last + 1; i < count && all.to < (int)line->len &&
                         is_same_sort(words[i].text, join(line, all.to, all.to + 1));
       i++)
    all.to++;
  return all;
}

/// `gap` stands before it if the line has a space there.
static void append_piece(GString *out, Span piece, Span gap, Span in_line) {
  if (out->len && g_ascii_isspace(in_line.data[-1])) {
    text_append(gap.length ? gap : span_of(" "), out);
  } else if (out->len && piece.data && strchr("[{", *piece.data) &&
             out->str[out->len - 1] == *piece.data) {
    g_string_truncate(out, out->len - 1); // The two would start a hole.
    g_string_append(out, *piece.data == '[' ? "{{\\[}}" : "{{[{]}}");
  }
  text_append(piece, out);
}

static void append_new(const Pattern *pattern, PatternWriter *writer, GString *out, Span text) {
  g_autoptr(GString) piece = g_string_new(NULL);
  if (!pattern->is_literal)
    writer_append(writer, piece, text);
  append_piece(out, pattern->is_literal ? text : span_of_string(piece), (Span){0}, text);
}

char *pattern_reword(const Pattern *pattern, PatternWriter *writer, Span line, bool anew) {
  g_autoptr(GArray) words = split_words(line);
  int count = (int)pattern->words->len;
  g_autofree Range *ranges =
      anew || words->len > MOST_WORDS ? g_new0(Range, count + 1) : pair_words(pattern, words);
  for (int i = 0; i < count; i++)
    EACH (const char, variable, g_array_index(pattern->words, Word, i).defined)
      if (!ranges[i].matches)
        g_ptr_array_add(writer->spare, g_strdup(variable));
  Range left = extent_of(pattern, ranges, words);
  GString *out = g_string_new(NULL);
  for (int i = 0; i < count; i++) {
    const Word *word = &g_array_index(pattern->words, Word, i);
    if (!ranges[i].matches)
      continue;
    if (left.from < ranges[i].from)
      append_new(pattern, writer, out, join(words, left.from, ranges[i].from));
    if (i && ranges[i - 1].matches && left.from == ranges[i].from &&
        (word->gap.length || word->has_holes || word[-1].has_holes))
      text_append(span_between(word->gap.data, span_end(word->text)), out);
    else
      append_piece(out, word->text, word->gap, join(words, ranges[i].from, ranges[i].to));
    left.from = ranges[i].to;
  }
  if (left.from < left.to)
    append_new(pattern, writer, out, join(words, left.from, left.to));
  g_ptr_array_set_size(writer->spare, 0);
  return g_string_free(out, false);
}
