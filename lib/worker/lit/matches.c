#include "lib/worker/lit/matches.h"

#include "lib/irtext/ir_text.h"
#include "lib/lit/text/parts.h"

enum { LOOKBACK = 8, LOOKAHEAD = 24 };

typedef struct {
  const char *variable;
  Span value;
} Capture;

int matches_line_of(const Matches *matches, const char *place) {
  int low = 0, high = (int)matches->lines->len - 1;
  while (low < high) {
    int middle = (low + high) / 2;
    if (span_end(matches_line(matches, middle)) < place)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/// FileCheck counts a run of spaces as one column.
static const char *place_of(const Matches *matches, MlirshFileCheckPlace place) {
  Span line = matches_line(matches, MIN(place.line, (int)matches->lines->len) - 1);
  const char *at = line.data;
  for (int column = 1; column < place.column && at < span_end(line); column++)
    at += matches->config.strictWhitespace ? 1 : MAX(strspn(at, " \t"), 1);
  return at;
}

static void note(const MlirshFileCheckNote *note, void *data) {
  Matches *matches = data;
  Span range = span_between(place_of(matches, note->start), place_of(matches, note->end));
  if (!note->checkLine) {
    matches->forbidden = matches->forbidden ?: note->kind == MlirshForbidden ? range.data : NULL;
    return;
  }
  Check *check = sheet_at(&matches->sheet, note->checkLine - 1);
  if (note->kind == MlirshCaptured) {
    check->captures = check->captures ?: g_array_new(false, false, sizeof(Capture));
    g_array_append_val(check->captures, ((Capture){span_intern(note->variable), range}));
  } else if (note->kind == MlirshMatched) {
    check->match = range;
    check->count++;
  } else {
    check->has_failed = true;
  }
}

bool matches_take(Matches *matches) {
  EACH (Check, check, matches->sheet.lines) {
    check->has_failed = false;
    check->match = (Span){0};
    check->count = 0;
    g_clear_pointer(&check->captures, g_array_unref);
  }
  matches->forbidden = NULL;
  matches->config.onNote = note;
  matches->config.userData = matches;
  matches->config.notesMatches = true;
  g_autoptr(GString) text = sheet_text(&matches->sheet);
  return mlirshFileCheck(span_of_string(text), span_of("checks"), matches->output,
                         &matches->config);
}

static void bind_variables(Matches *matches, const Miss *miss, int end) {
  PatternWriter *writer = matches->writer;
  writer_end_scope(writer);
  writer->is_plain = miss->check->kind == CHECK_LABEL;
  for (int i = 0; i < end; i++) {
    const Check *check = sheet_at(&matches->sheet, i);
    for (guint j = 0; i < miss->index && check->captures && j < check->captures->len; j++) {
      const Capture *capture = &g_array_index(check->captures, Capture, j);
      if (i >= miss->block || *capture->variable == '$' || !matches->config.enableVarScope)
        writer_bind(writer, capture->variable, capture->value);
    }
    for (const char *at = check->pattern; i >= miss->block && (at = strstr(at, "[[")); at++)
      json_object_setn_new_nocheck(writer->taken, at + 2, strcspn(at + 2, ":]"), json_true());
  }
}

Miss matches_locate(Matches *matches, int index) {
  const Sheet *sheet = &matches->sheet;
  Miss miss = {sheet_at(sheet, index), index, .rest = {matches->output.data, 0}, .line = -1};
  bool is_label = miss.check->kind == CHECK_LABEL, in_group = miss.check->kind == CHECK_DAG;
  const char *start = NULL;
  for (miss.block = index; miss.block > 0;) {
    const Check *check = sheet_at(sheet, --miss.block);
    in_group &= check->kind == CHECK_DAG || check->kind == CHECK_NONE;
    if (check->match.data && !in_group && (!is_label || check->kind == CHECK_LABEL))
      start = MAX(start, span_end(check->match));
    if (check->kind == CHECK_LABEL)
      break;
  }
  if (start) {
    miss.from = matches_line_of(matches, start) + 1;
    miss.rest = span_between(start, span_end(matches_line(matches, miss.from - 1)));
  }
  int end = index + 1;
  while (end < (int)sheet->lines->len && sheet_at(sheet, end)->kind != CHECK_LABEL)
    end++;
  const char *next = end < (int)sheet->lines->len ? sheet_at(sheet, end)->match.data : NULL;
  miss.to = next ? matches_line_of(matches, next) : (int)matches->lines->len;
  bind_variables(matches, &miss, end);
  return miss;
}

bool matches_claim(const Matches *matches, const Miss *miss, int line) {
  for (int i = miss->block; i < miss->index; i++) {
    Span match = sheet_at(&matches->sheet, i)->match;
    if (match.data && match.data <= span_end(matches_line(matches, line)) &&
        span_end(match) >= matches_line(matches, line).data)
      return true;
  }
  return false;
}

bool line_starts_unit(Span line) {
  return ir_text_is_module(line) ||
         (ir_text_defined_symbol(line).length && ir_text_opens_region(line));
}

/// A directive in the pairing of directives with lines.
typedef struct {
  int index;
  const Check *check;
  Pattern *pattern;
  int line; // That it has matched, or -1.
} Rival;

/// With null for `values`, a variable stands for any value.
static void add_rival(const Matches *matches, GArray *rivals, guint place, int index,
                      json_t *values) {
  const Check *check = sheet_at(&matches->sheet, index);
  Rival rival = {
      index, check, pattern_new(span_of(check->pattern), check_is_literal(check), values),
      check->match.data && !check->has_failed ? matches_line_of(matches, check->match.data) : -1};
  g_array_insert_val(rivals, place, rival);
}

static void rival_clear(void *rival) {
  pattern_free(((Rival *)rival)->pattern);
}

static bool takes_a_line(const Check *check) {
  return check->kind == CHECK_PLAIN || check->kind == CHECK_NEXT;
}

/// The directive with its neighbours. Later ones that may come in any order go to `unordered`.
static void find_rivals(const Matches *matches, const Miss *miss, GArray *rivals,
                        GArray *unordered) {
  bool is_label = miss->check->kind == CHECK_LABEL;
  add_rival(matches, rivals, 0, miss->index, NULL);
  for (int i = miss->index - 1; i >= miss->block && !is_label && rivals->len <= LOOKBACK; i--) {
    const Check *check = sheet_at(&matches->sheet, i);
    if (!check->match.data || check->kind == CHECK_SAME)
      continue;
    if (!takes_a_line(check) || matches_claim(matches, &(Miss){.index = i, .block = miss->block},
                                              matches_line_of(matches, check->match.data)))
      break;
    add_rival(matches, rivals, 0, i, NULL);
  }
  for (int i = miss->index + 1;
       i < (int)matches->sheet.lines->len && rivals->len + unordered->len < LOOKAHEAD; i++) {
    const Check *check = sheet_at(&matches->sheet, i);
    if (check->kind == CHECK_LABEL && !is_label)
      break;
    if (is_label ? check->kind == CHECK_LABEL : takes_a_line(check))
      add_rival(matches, rivals, rivals->len, i, NULL);
    else if (!is_label && check->kind == CHECK_DAG)
      add_rival(matches, unordered, 0, i, matches->writer->values);
  }
}

static bool is_wanted(const GArray *unordered, Span line) {
  for (guint i = 0; i < unordered->len; i++)
    if (pattern_likeness(g_array_index(unordered, Rival, i).pattern, line) == PATTERN_MATCHES)
      return true;
  return false;
}

/// How well a directive would stand for a line. An op that is `near` is better than none, since a
/// test that only loses lines soon checks nothing.
static double worth(const Rival *rival, Span line, bool near) {
  double likeness = pattern_likeness(rival->pattern, line);
  if (rival->check->kind == CHECK_LABEL)
    return likeness > (line_starts_unit(line) ? 0 : 0.7) ? likeness + 0.1 * line_starts_unit(line)
                                                         : 0;
  return near || likeness > 0.7 ? likeness + 0.01 : 0;
}

/// The output of the part of the test that a directive stands in. It is all of the output unless
/// both have the same parts, and other parts have directives too.
static Span output_of_part(const Matches *matches, int index) {
  g_autoptr(GString) test = sheet_text(&matches->sheet);
  Span text = span_of_string(test);
  int first = index, last = index;
  for (int i = 0; i < (int)matches->sheet.lines->len; i++)
    if (sheet_at(&matches->sheet, i)->kind != CHECK_NONE) {
      first = MIN(first, i);
      last = MAX(last, i);
    }
  return lit_part_of_line(text, first + 1) != lit_part_of_line(text, last + 1) &&
                 lit_part_count(text) == lit_part_count(matches->output)
             ? lit_part_text(matches->output, lit_part_of_line(text, index + 1))
             : matches->output;
}

/// What it is worth to pair each rival with each line, row by row.
static double *rate_pairs(const Matches *matches, const Miss *miss, const GArray *rivals,
                          const GArray *unordered, int from) {
  int count = miss->to - from;
  double *gains = g_new0(double, (size_t)rivals->len *count + 1);
  g_autoptr(Pattern) exact = pattern_new(span_of(miss->check->pattern),
                                         check_is_literal(miss->check), matches->writer->values);
  Span part = output_of_part(matches, miss->index);
  bool in_unit = true, starts_part = matches_line(matches, miss->from).data < part.data;
  for (int j = 0; j < count; j++) {
    Span line = matches_line(matches, from + j);
    in_unit = (in_unit || from + j <= miss->from) && !line_starts_unit(line);
    bool in_part = line.data >= part.data && line.data < span_end(part);
    bool is_op = in_part && (starts_part ? !line_starts_unit(line) : in_unit) &&
                 span_trim(line).length > 1 && !span_starts_with(line, "//");
    bool is_free = !is_wanted(unordered, line), is_taken = matches_claim(matches, miss, from + j);
    for (guint i = 0; i < rivals->len; i++) {
      const Rival *rival = &g_array_index(rivals, Rival, i);
      double gain = worth(rival, line,
                          is_op && (rival->check->kind != CHECK_NEXT ||
                                    rival->index != miss->index || from + j == miss->from));
      gain = (is_free && (in_part || rival->index != miss->index)) || gain >= PATTERN_MATCHES ? gain
                                                                                              : 0;
      if (rival->line == from + j) // What passes changes only for a good reason.
        gain = PATTERN_MATCHES + 0.5;
      else if (rival->index == miss->index && gain > 0)
        gain = is_taken && rival->check->kind == CHECK_DAG
                   ? 0
                   : gain + 0.1 * (pattern_likeness(exact, line) == PATTERN_MATCHES) +
                         0.2 * (rival->check->kind == CHECK_NEXT && from + j == miss->from);
      gains[(size_t)i * count + j] = gain;
    }
  }
  return gains;
}

Miss matches_explain(Matches *matches, int index) {
  Miss miss = matches_locate(matches, index);
  g_autoptr(GArray) rivals = g_array_new(false, false, sizeof(Rival));
  g_autoptr(GArray) unordered = g_array_new(false, false, sizeof(Rival));
  g_array_set_clear_func(rivals, rival_clear);
  g_array_set_clear_func(unordered, rival_clear);
  find_rivals(matches, &miss, rivals, unordered);
  int from = MIN(matches_locate(matches, g_array_index(rivals, Rival, 0).index).from, miss.to);
  miss = matches_locate(matches, index);
  size_t count = miss.to - from, width = count + 1;
  g_autofree double *gains = rate_pairs(matches, &miss, rivals, unordered, from);
  // The most that the rivals from one on can gain from a line on.
  g_autofree double *best = g_new0(double, (rivals->len + 1) * width);
  for (size_t i = rivals->len; i-- > 0;)
    for (size_t j = count; j-- > 0;)
      best[i * width + j] = MAX(MAX(best[i * width + j + 1], best[(i + 1) * width + j]),
                                best[(i + 1) * width + j + 1] + gains[i * count + j]);
  for (size_t i = 0, j = 0;; i++) {
    const Rival *rival = &g_array_index(rivals, Rival, i);
    size_t line = j;
    while (line < count &&
           !(gains[i * count + line] > 0 &&
             best[(i + 1) * width + line + 1] + gains[i * count + line] >= best[i * width + j]))
      line++;
    j = line + 1;
    if (rival->index == index || line == count || rival->line != from + (int)line) {
      miss = matches_locate(matches, rival->index);
      miss.line = line < count ? from + (int)line : -1;
      return miss;
    }
  }
}
