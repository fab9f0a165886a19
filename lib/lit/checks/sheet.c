#include "lib/lit/checks/sheet.h"

#include "lib/support/regex.h"

static const char *const SUFFIXES[] = {
    [CHECK_NONE] = "",        [CHECK_PLAIN] = "",       [CHECK_NEXT] = "-NEXT",
    [CHECK_SAME] = "-SAME",   [CHECK_NOT] = "-NOT",     [CHECK_DAG] = "-DAG",
    [CHECK_LABEL] = "-LABEL", [CHECK_EMPTY] = "-EMPTY", [CHECK_COUNT] = "-COUNT-"};

static void check_free(void *check) {
  g_clear_pointer(&((Check *)check)->captures, g_array_unref);
  g_free(check);
}

static const char *keep(Sheet *sheet, Span text) {
  return g_string_chunk_insert_len(sheet->texts, text.data, (gssize)text.length);
}

static char *either(const char *const *words) {
  g_autofree char *list = g_strjoinv("\\E|\\Q", (char **)words);
  return g_strconcat("\\Q", list, "\\E", NULL);
}

Sheet sheet_read(Span text, const char *const *prefixes, const char *const *comments) {
  Sheet sheet = {g_ptr_array_new_with_free_func(check_free), g_string_chunk_new(text.length + 1)};
  g_autofree char *prefix = either(prefixes);
  g_autofree char *comment = either(comments);
  g_autofree char *form = g_strdup_printf(
      "^(.*?)(?<![-\\w])(?:(?:%s):(*COMMIT)(*FAIL)|(%s))"
      "(-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\\d+)|)((?:\\{LITERAL\\})?:[ \\t]*)(.*)",
      comment, prefix);
  for (Span rest = text, line; span_next_line(&rest, &line);) {
    Check check = {
        .head = keep(&sheet, line), .prefix = "", .suffix = "", .gap = "", .pattern = ""};
    check.end =
        keep(&sheet, span_between(span_end(line), rest.length ? rest.data : span_end(text)));
    RegexMatch match = span_find(line, ":") ? regex_find(form, line) : (RegexMatch){0};
    if (match.found) {
      const char **parts[] = {&check.head, &check.prefix, &check.suffix, &check.gap,
                              &check.pattern};
      for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        *parts[i] = keep(&sheet, match.group[i + 1]);
      for (check.kind = CHECK_COUNT; !g_str_has_prefix(check.suffix, SUFFIXES[check.kind]);)
        check.kind--;
    }
    g_ptr_array_add(sheet.lines, g_memdup2(&check, sizeof check));
  }
  return sheet;
}

void sheet_clear(Sheet *sheet) {
  g_ptr_array_unref(sheet->lines);
  g_string_chunk_free(sheet->texts);
}

GString *sheet_text(const Sheet *sheet) {
  GString *text = g_string_new(NULL);
  EACH (const Check, check, sheet->lines)
    EACH_STRING (part, STRINGS(check->head, check->prefix, check->suffix, check->gap,
                               check->pattern, check->end))
      g_string_append(text, part);
  return text;
}

static bool stands_alone(const Check *check) {
  return g_str_has_prefix(check->head + strspn(check->head, " \t"), "//") ||
         !strstr(check->head, "//");
}

void sheet_set_kind(Sheet *sheet, Check *check, CheckKind kind, int count) {
  g_autofree char *suffix = g_strdup_printf("%s%.0d", SUFFIXES[kind], count);
  check->kind = kind;
  check->suffix = keep(sheet, span_of(suffix));
}

Check *sheet_insert(Sheet *sheet, int index, const Check *model, CheckKind kind,
                    const char *pattern) {
  bool has_crlf = *sheet_at(sheet, 0)->end == '\r';
  // The pattern starts in the model's column where it can.
  int spaces = (int)(strlen(model->suffix) + strlen(strchr(model->gap, ':') + 1)) -
               (int)strlen(SUFFIXES[kind]);
  g_autofree char *gap = g_strdup_printf(":%*s", *pattern ? MAX(spaces, 1) : 0, "");
  Check check = {.kind = kind,
                 .head = model->head[strspn(model->head, " \t/")] ? "// " : model->head,
                 .prefix = model->prefix,
                 .suffix = SUFFIXES[kind],
                 .gap = keep(sheet, span_of(gap)),
                 .pattern = keep(sheet, span_of(pattern)),
                 .end = has_crlf ? "\r\n" : "\n"};
  if (index && !*sheet_at(sheet, index - 1)->end)
    sheet_at(sheet, index - 1)->end = check.end;
  g_ptr_array_insert(sheet->lines, index, g_memdup2(&check, sizeof check));
  return sheet_at(sheet, index);
}

void sheet_remove(Sheet *sheet, int index) {
  Check *check = sheet_at(sheet, index);
  if (stands_alone(check)) {
    g_ptr_array_remove_index(sheet->lines, index);
    return;
  }
  g_autofree char *ir = g_strndup(check->head, g_strrstr(check->head, "//") - check->head);
  *check = (Check){.head = keep(sheet, span_of(g_strchomp(ir))),
                   .prefix = "",
                   .suffix = "",
                   .gap = "",
                   .pattern = "",
                   .end = check->end,
                   .captures = check->captures};
}
