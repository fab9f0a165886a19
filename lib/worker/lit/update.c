// FileCheck says which directive fails first under each label. Each of those gets one small repair,
// and FileCheck is asked again.
#include "lib/worker/lit/update.h"

#include "lib/worker/lit/matches.h"

/// A directive is reworded, then written anew, and after so many repairs it goes.
enum { REWORDINGS = 3, MOST_REPAIRS = 5, MOST_ROUNDS = 2000 };

/// Where a directive for an earlier line goes: after those whose matches come before it.
static int index_for(const Matches *matches, const Miss *miss, const char *place) {
  int index = miss->index;
  for (int i = miss->index - 1; i >= miss->block; i--) {
    const Check *check = sheet_at(&matches->sheet, i);
    if (check->match.data && check->match.data < place)
      break;
    index = check->match.data && check->kind != CHECK_LABEL ? i : index;
  }
  return index;
}

static void add_check(Matches *matches, int index, const Check *model, CheckKind kind, int line) {
  g_autoptr(GString) pattern = g_string_new(NULL);
  if (span_trim(matches_line(matches, line)).length)
    writer_append(matches->writer, pattern, span_trim(matches_line(matches, line)));
  sheet_insert(&matches->sheet, index, model, pattern->len ? kind : CHECK_EMPTY, pattern->str);
}

/// The index after the directives that go on along its line, or after all that are under a label.
static int end_of(const Sheet *sheet, const Miss *miss) {
  CheckKind kind = miss->check->kind;
  int end = miss->index + 1;
  for (; end < (int)sheet->lines->len && kind != CHECK_SAME; end++) {
    CheckKind next = sheet_at(sheet, end)->kind;
    if (kind == CHECK_LABEL ? next == CHECK_LABEL : next != CHECK_NONE && next != CHECK_SAME)
      break;
  }
  return end;
}

/// Takes the directive and those up to its end away, and puts them before `index` unless that is
/// -1.
static void move(Sheet *sheet, const Miss *miss, int index) {
  for (int i = end_of(sheet, miss) - 1, first = miss->index; i >= first; i--) {
    Check old = *sheet_at(sheet, i);
    if (old.kind == CHECK_NONE)
      continue;
    sheet_remove(sheet, i);
    if (index < 0)
      continue;
    Check *moved = sheet_insert(sheet, index, &old, old.kind, old.pattern);
    moved->suffix = old.suffix;
    moved->gap = old.gap;
    moved->repairs = old.repairs;
    i++;
    first++;
  }
}

/// If its line now comes earlier in the function, so does the directive.
static bool move_up(Matches *matches, const Miss *miss, const Pattern *pattern) {
  const Check *label = sheet_at(&matches->sheet, miss->block);
  int first = label->kind == CHECK_LABEL && label->match.data
                  ? matches_line_of(matches, label->match.data) + 1
                  : 0;
  for (int line = miss->from - 1; line >= first && !line_starts_unit(matches_line(matches, line));
       line--) {
    if (pattern_likeness(pattern, matches_line(matches, line)) < PATTERN_MATCHES ||
        matches_claim(matches, miss, line))
      continue;
    int index = index_for(matches, miss, matches_line(matches, line).data);
    if (index < miss->index)
      move(&matches->sheet, miss, index);
    return index < miss->index;
  }
  return false;
}

/// Goes on along a line that an earlier directive matches, up to an argument that is defined there.
static bool capture_argument(Matches *matches, const Miss *miss, const char *argument) {
  Span line = matches_line(matches, matches_line_of(matches, argument));
  const char *colon = argument + strcspn(argument, ": ,\n");
  int index = -1;
  for (int i = miss->block; i < miss->index; i++) {
    Span match = sheet_at(&matches->sheet, i)->match;
    if (match.data && match.data <= span_end(line) && span_end(match) >= line.data)
      index = i;
  }
  const Check *last = index < 0 ? NULL : sheet_at(&matches->sheet, index);
  if (*colon != ':' || !last || last->kind == CHECK_DAG || last->kind == CHECK_NOT ||
      span_end(last->match) > argument)
    return false;
  matches_locate(matches, miss->index);
  g_autoptr(GString) pattern = g_string_new(NULL);
  writer_append(matches->writer, pattern,
                span_trim(span_between(span_end(last->match), colon + 1)));
  sheet_insert(&matches->sheet, index + 1, miss->check, CHECK_SAME, pattern->str);
  return true;
}

static void reword(Matches *matches, const Miss *miss, const Pattern *pattern, Span line) {
  Check *check = miss->check;
  const char *unnamed = writer_find_unnamed(matches->writer, line);
  size_t variables = json_object_size(matches->writer->values);
  g_autofree char *text =
      pattern_reword(pattern, matches->writer, line, check->repairs > REWORDINGS);
  // Where a variable gives way to a new value, the op that makes that one is checked too.
  bool has_new_value =
      unnamed && json_object_size(matches->writer->values) > variables && check->repairs == 1;
  if (has_new_value && check->kind != CHECK_SAME && capture_argument(matches, miss, unnamed)) {
    check->repairs--;
  } else if (has_new_value && strstr(check->pattern, "[[") &&
             unnamed > sheet_at(&matches->sheet, miss->block)->match.data &&
             !matches_claim(matches, miss, matches_line_of(matches, unnamed))) {
    matches_locate(matches, miss->index);
    add_check(matches, index_for(matches, miss, unnamed), check,
              check->kind == CHECK_DAG ? CHECK_DAG : CHECK_PLAIN,
              matches_line_of(matches, unnamed));
    check->repairs--;
  } else if (*text) {
    check->pattern = g_string_chunk_insert(matches->sheet.texts, text);
  } else {
    move(&matches->sheet, miss, -1);
  }
}

static void repair_pattern(Matches *matches, const Miss *miss) {
  const Check *check = miss->check;
  g_autoptr(Pattern) pattern =
      pattern_new(span_of(check->pattern), check_is_literal(check), matches->writer->values);
  double likeness =
      miss->line < 0 ? 0 : pattern_likeness(pattern, matches_line(matches, miss->line));
  bool may_share_line = check->kind == CHECK_PLAIN || check->kind == CHECK_DAG;
  if (check->kind == CHECK_SAME ||
      (may_share_line && pattern_likeness(pattern, miss->rest) > MAX(likeness, 0.7))) {
    reword(matches, miss, pattern, miss->rest);
  } else if (likeness < PATTERN_MATCHES && check->kind != CHECK_LABEL && check->repairs == 1 &&
             move_up(matches, miss, pattern)) {
    return;
  } else if (miss->line < 0) {
    move(&matches->sheet, miss, -1);
  } else if (check->kind == CHECK_NEXT && miss->line > miss->from) {
    for (int i = miss->from; i < miss->line; i++)
      add_check(matches, miss->index + i - miss->from, check, CHECK_NEXT, i);
  } else {
    reword(matches, miss, pattern, matches_line(matches, miss->line));
  }
}

static void repair(Matches *matches, int index) {
  Check *check = sheet_at(&matches->sheet, index);
  if (check->kind == CHECK_NOT) { // What it forbade is there now.
    sheet_set_kind(&matches->sheet, check, CHECK_PLAIN, 0);
  } else if (check->kind == CHECK_COUNT && check->count) {
    sheet_set_kind(&matches->sheet, check, CHECK_COUNT, check->count);
  } else {
    bool has_line = check->kind != CHECK_SAME && check->kind != CHECK_EMPTY;
    Miss miss = (has_line ? matches_explain : matches_locate)(matches, index);
    if (++miss.check->repairs > MOST_REPAIRS || miss.check->kind == CHECK_EMPTY)
      move(&matches->sheet, &miss, -1);
    else
      repair_pattern(matches, &miss);
  }
}

/// Gives a check to the line that --implicit-check-not forbids, after the last match before it.
static void allow_forbidden(Matches *matches) {
  int last = -1, first = -1;
  for (int i = 0; i < (int)matches->sheet.lines->len; i++) {
    const Check *check = sheet_at(&matches->sheet, i);
    first = first < 0 && check->kind != CHECK_NONE ? i : first;
    last = check->match.data && check->match.data < matches->forbidden ? i : last;
  }
  matches_locate(matches, MAX(last, first));
  matches->writer->is_plain = true;
  add_check(matches, last < 0 ? first : last + 1, sheet_at(&matches->sheet, MAX(last, first)),
            CHECK_PLAIN, matches_line_of(matches, matches->forbidden));
}

/// FileCheck refuses a first directive that follows on from another. False if there is none at all.
static bool mend_start(Sheet *sheet) {
  bool has_any = false;
  EACH (Check, check, sheet->lines) {
    has_any |= check->kind != CHECK_NONE;
    if (check->kind == CHECK_NEXT || check->kind == CHECK_SAME)
      sheet_set_kind(sheet, check, CHECK_PLAIN, 0);
    if (check->kind != CHECK_NONE && check->kind != CHECK_NOT && check->kind != CHECK_DAG)
      break;
  }
  return has_any;
}

GString *update_checks(Span test, Span output, MlirshFileCheckConfig config) {
  const char *const *prefixes = *config.prefixes ? config.prefixes : STRINGS("CHECK");
  const char *const *comments =
      *config.commentPrefixes ? config.commentPrefixes : STRINGS("COM", "RUN");
  g_autoptr(PatternWriter) writer = writer_new(output);
  g_autoptr(GArray) lines = g_array_new(false, false, sizeof(Span));
  for (Span rest = output, line; span_next_line(&rest, &line);)
    g_array_append_val(lines, line);
  g_array_append_val(lines, ((Span){span_end(output), 0}));
  g_auto(Sheet) sheet = sheet_read(test, prefixes, comments);
  if (!mend_start(&sheet)) {
    GString *written = g_string_new(NULL);
    checks_write(written, test, output, *prefixes);
    return written;
  }
  Matches matches = {sheet, config, output, lines, writer};
  for (int round = 0; round < MOST_ROUNDS && mend_start(&sheet); round++) {
    if (matches_take(&matches))
      return sheet_text(&sheet);
    bool has_repaired = false;
    for (int i = (int)sheet.lines->len - 1; i >= 0; i--) { // A repair stays under its label.
      if (!sheet_at(&sheet, i)->has_failed)
        continue;
      int block = matches_locate(&matches, i).block;
      repair(&matches, i);
      has_repaired = true;
      i = block;
    }
    if (!has_repaired && !matches.forbidden)
      break;
    if (!has_repaired)
      allow_forbidden(&matches);
  }
  return NULL;
}
