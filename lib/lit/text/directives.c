#include "lib/lit/text/directives.h"

#include "lib/lit/text/features.h"
#include "lib/support/json.h"
#include "lib/support/program.h"
#include "lib/support/regex.h"

enum { RUN_LINE_LIMIT = 1 << 20, CONDITION_ROUNDS = 64 };

/// Keeps the first obstacle.
G_GNUC_PRINTF(2, 3) static void obstruct(const char **obstacle, const char *format, ...) {
  FORMATTED(reason, format);
  if (!*obstacle)
    *obstacle = g_steal_pointer(&reason);
}

/// What follows the first of lit's keywords in a line, or null.
static const char *find_directive(Span line, const char **keyword) {
  const char *first = NULL;
  EACH_STRING (word, STRINGS("RUN:", "REDEFINE:", "DEFINE:", "REQUIRES:", "UNSUPPORTED:", "XFAIL:",
                             "END.")) {
    const char *found = span_find(line, word);
    if (found && (!first || found < first)) {
      first = found;
      *keyword = word;
    }
  }
  return first ? first + strlen(*keyword) : NULL;
}

bool lit_is_directive(Span line) {
  const char *keyword = NULL;
  return span_starts_with(span_trim(line), "//") && find_directive(line, &keyword);
}

/// A condition that is not known takes its first branch, so that the line can still be loaded.
static void choose_branches(GString *command, RunLine *line) {
  static const char INNERMOST[] =
      "%if ([^%]*)%\\{((?:(?!%if |%\\}).)*+)%\\}(?:\\s*%else\\s*%\\{((?:(?!%if "
      "|%\\}).)*+)%\\}|(?!\\s*%else))";
  for (int round = 0; round < CONDITION_ROUNDS && strstr(command->str, "%if "); round++) {
    g_autofree char *old = g_strdup(command->str);
    const char *done = old;
    g_string_truncate(command, 0);
    EACH_MATCH (match, INNERMOST, span_of(old)) {
      g_autofree char *condition = span_copy(span_trim(match.group[1]));
      Truth truth = features_test(condition);
      if (truth == TRUTH_UNKNOWN)
        obstruct(&line->obstacle, "%%if %s depends on the suite's configuration", condition);
      text_append(span_between(done, match.group[0].data), command);
      text_append(match.group[truth == TRUTH_NO ? 3 : 2], command);
      done = span_end(match.group[0]);
    }
    g_string_append(command, done);
  }
}

/// `definitions` holds pairs of a name and a value. As in lit each applies once, the newest first.
static void add_line(LitTest *test, GString *command, const json_t *definitions) {
  RunLine line = {.number = test->lines.count + 1};
  for (size_t i = json_array_size(definitions); i-- > 0;) {
    const json_t *pair = json_array_get(definitions, i);
    const char *value = json_get_string(pair, "value");
    if (command->len < RUN_LINE_LIMIT && command->len * strlen(value) / 64 < RUN_LINE_LIMIT)
      g_string_replace(command, json_get_string(pair, "name"), value, 0);
  }
  choose_branches(command, &line);
  if (regex_matches("%%(*SKIP)(*FAIL)|%T", command->str))
    obstruct(&line.obstacle, "%%T is an error since LLVM 22's lit; use %%t");
  line.command = g_strdup(g_strstrip(command->str));
  LIST_APPEND(test->lines, line);
}

static void define(LitTest *test, const char *keyword, const char *text, json_t *definitions) {
  g_auto(GStrv) sides = g_strsplit(text, "=", 2);
  if (g_strv_length(sides) < 2 || !g_str_has_prefix(g_strstrip(sides[0]), "%{")) {
    obstruct(&test->obstacle, "%s%s is malformed", keyword, text);
    return;
  }
  json_t *pair = NULL;
  for (size_t i = 0; i < json_array_size(definitions); i++)
    if (strcmp(json_get_string(json_array_get(definitions, i), "name"), sides[0]) == 0)
      pair = json_array_get(definitions, i);
  if ((strcmp(keyword, "REDEFINE:") == 0) != (pair != NULL))
    obstruct(&test->obstacle, "%s %s is %s defined", keyword, sides[0],
             pair ? "already" : "not yet");
  if (!pair) {
    pair = json_pack("{so}", "name", json_string_nocheck(sides[0]));
    json_array_append_new(definitions, pair);
  }
  json_object_set_new(pair, "value", json_string_nocheck(g_strstrip(sides[1])));
}

static void note_conditions(LitTest *test, const char *keyword, const char *text) {
  Truth harmless = strcmp(keyword, "REQUIRES:") == 0 ? TRUTH_YES : TRUTH_NO;
  g_auto(GStrv) conditions = g_strsplit(text, ",", -1);
  for (char **each = conditions; *each; each++) {
    Truth truth = *g_strstrip(*each) ? features_test(*each) : harmless;
    if (truth != harmless)
      obstruct(&test->obstacle, "%s %s %s", keyword, *each,
               truth == TRUTH_UNKNOWN ? "depends on the suite's configuration"
                                      : "rules out a pass here");
  }
}

static void read_directives(Span text, LitTest *test) {
  g_autoptr(json_t) definitions = json_array();
  g_autoptr(GString) joined = g_string_new(NULL);
  const char *unfinished = NULL;
  int number = 0;
  for (Span line; span_next_line(&text, &line);) {
    number++;
    const char *keyword = NULL, *start = find_directive(line, &keyword);
    if (!start)
      continue;
    Span piece = span_trim(span_between(start, span_end(line)));
    if (strcmp(keyword, "END.") == 0) {
      if (!piece.length)
        break;
      continue;
    }
    if (unfinished && strcmp(unfinished, keyword) != 0)
      obstruct(&test->obstacle, "a %s line is continued by %s", unfinished, keyword);
    bool continues = piece.length && piece.data[piece.length - 1] == '\\';
    g_string_append_len(joined, start, piece.length ? span_end(piece) - continues - start : 0);
    g_autofree char *digits = g_strdup_printf("%d", number);
    g_string_replace(joined, "%(line)", digits, 0);
    unfinished = continues ? keyword : NULL;
    if (continues)
      continue;
    if (strcmp(keyword, "RUN:") == 0)
      add_line(test, joined, definitions);
    else if (g_str_has_suffix(keyword, "DEFINE:"))
      define(test, keyword, joined->str, definitions);
    else
      note_conditions(test, keyword, joined->str);
    g_string_truncate(joined, 0);
  }
  if (unfinished)
    obstruct(&test->obstacle, "the last %s line ends with a backslash", unfinished);
}

LitTest *lit_read_directives(Span text) {
  LitTest test = {0};
  if (span_find(text, "RUN:"))
    read_directives(text, &test);
  LitTest *copy = record_copy(LitTest_type(), &test);
  EACH_ITEM (line, test.lines) {
    g_free((char *)line->command);
    g_free((char *)line->obstacle);
  }
  g_free(test.lines.at);
  g_free((char *)test.obstacle);
  return copy;
}

/// `table` has each name followed by its value. Of names that start alike, the longer comes first.
static char *substitute(const char *text, const char *const *table, const char **unknown) {
  GString *out = g_string_new(NULL);
  while (*text) {
    const char *const *entry = table;
    while (*entry && !g_str_has_prefix(text, *entry))
      entry += 2;
    if (*entry) {
      g_string_append(out, entry[1]);
      text += strlen(*entry);
      continue;
    }
    if (unknown && !*unknown && *text == '%' && text[1] &&
        (g_ascii_isalpha(text[1]) || strchr("{(/:", text[1])))
      *unknown = text;
    g_string_append_c(out, *text++);
  }
  return g_string_free(out, false);
}

#define FOLDER_NAMES(folder)                                                                       \
  "%%", "%", "%{fs-sep}", "/", "%{pathsep}", ":", "%S", folder, "%p", folder, "%/S", folder,       \
      "%/p", folder
#define RUNTIME(name) ("%" name), runtime_path(paths, "lib" name MLIRSH_RUNTIME_SUFFIX)

static const char *runtime_path(GPtrArray *owner, const char *name) {
  char *path = program_runtime_library(name);
  g_ptr_array_add(owner, path);
  return path;
}

char *lit_expand_folder(const char *text, const char *path) {
  g_autofree char *folder = g_path_get_dirname(path);
  return substitute(text, STRINGS(FOLDER_NAMES(folder)), NULL);
}

char *lit_expand(const char *text, const char *path, const char **unknown) {
  g_autofree char *folder = g_path_get_dirname(path);
  g_autofree char *name = g_path_get_basename(path);
  g_autofree char *temporary = g_strconcat(LIT_TEMPORARY "/", name, ".tmp", NULL);
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
  return substitute(text,
                    STRINGS(FOLDER_NAMES(folder), "%shlibext", ".so", "%s", path, "%/s", path, "%t",
                            temporary, "%/t", temporary, "%basename_t", name, "%{s:basename}", name,
                            RUNTIME("mlir_runner_utils"), RUNTIME("mlir_c_runner_utils"),
                            RUNTIME("mlir_async_runtime"), RUNTIME("mlir_float16_utils"),
                            RUNTIME("mlir_apfloat_wrappers")),
                    unknown);
}

bool lit_uses_prefix(Span text, const char *prefix) {
  g_autofree char *escaped = regex_escape(span_of(prefix));
  g_autofree char *pattern = g_strdup_printf(
      "(?<![-\\w])%s(-(NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\\d+))?(\\{LITERAL\\})?:", escaped);
  return regex_find(pattern, text).found;
}
