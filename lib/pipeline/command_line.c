#include "lib/pipeline/command_line.h"

#include "lib/pipeline/catalog.h"
#include "lib/pipeline/resolve.h"
#include "lib/support/error.h"

/// mlir-opt's own flags, besides those that start with one of `flag_prefixes`.
static const char *const tool_flags[] = {"allow-unregistered-dialect",
                                         "color",
                                         "debug",
                                         "debug-only",
                                         "dump-pass-pipeline",
                                         "elide-resource-data-from-bytecode",
                                         "emit-bytecode",
                                         "emit-bytecode-version",
                                         "irdl-file",
                                         "load-dialect-plugin",
                                         "load-pass-plugin",
                                         "log-actions-to",
                                         "log-mlir-actions-filter",
                                         "no-implicit-module",
                                         "o",
                                         "output-split-marker",
                                         "run-reproducer",
                                         "show-dialects",
                                         "split-input-file",
                                         "stats",
                                         "verify-diagnostics",
                                         "verify-each",
                                         "verify-roundtrip",
                                         NULL};
static const char *const flag_prefixes[] = {"mlir-",           "remark",      "print-ir-",
                                            "pass-statistics", "pass-timing", NULL};
static const char *const flags_with_values[] = {"o",
                                                "irdl-file",
                                                "load-dialect-plugin",
                                                "load-pass-plugin",
                                                "debug-only",
                                                "emit-bytecode-version",
                                                "log-actions-to",
                                                "mlir-elide-elementsattrs-if-larger",
                                                "mlir-elide-resource-strings-if-larger",
                                                "mlir-print-elementsattrs-with-hex-if-larger",
                                                "mlir-print-ir-after",
                                                "mlir-print-ir-before",
                                                "mlir-print-ir-tree-dir",
                                                NULL};

typedef struct {
  const char *text;
  const char *root;
  bool any_dialect;
  CommandLine *line;
  GError **error;
} Reader;

void command_line_clear(CommandLine *line) {
  g_clear_pointer(&line->steps, g_ptr_array_unref);
  g_clear_pointer(&line->flags, g_ptr_array_unref);
  g_clear_pointer(&line->others, g_ptr_array_unref);
}

static bool is_opt_tool(const char *word) {
  g_autofree char *name = g_path_get_basename(word);
  size_t length = strlen(name);
  while (length && strchr("-.0123456789", name[length - 1]))
    name[--length] = '\0';
  return g_str_has_suffix(name, "-opt") || g_str_has_suffix(name, "_opt") ||
         g_str_has_suffix(name, "_OPT") || g_str_has_suffix(name, "_OPT}") ||
         g_str_has_suffix(name, "_OPT)");
}

bool command_line_recognise(const char *text) {
  g_autofree char *first = g_strndup(text, strcspn(text, " \t\r\n"));
  if (first[strspn(first, "'\"")] == '-' ||
      g_strv_contains(STRINGS("//", "$", "RUN:", "not", "cat"), first))
    return true;
  return !strpbrk(first, ",") && is_opt_tool(first) && !catalog_find(first);
}

const char *command_line_take_value(const char *const *words, guint *index, const char *name) {
  const char *word = words[*index];
  if (*word != '-')
    return NULL;
  word += 1 + (word[1] == '-');
  if (!g_str_has_prefix(word, name))
    return NULL;
  word += strlen(name);
  if (*word == '=')
    return word + 1;
  return !*word && words[*index + 1] ? words[++*index] : NULL;
}

static bool add_pipeline(const Reader *reader, const char *text, const char *root) {
  if (!reader->root)
    return true;
  g_autoptr(GPtrArray) steps =
      resolve_pipeline(text, root, reader->any_dialect, NULL, reader->error);
  if (steps)
    steps_append(reader->line->steps, steps);
  return steps;
}

static bool is_tool_flag(const char *name) {
  EACH_STRING (prefix, flag_prefixes)
    if (g_str_has_prefix(name, prefix))
      return true;
  return g_strv_contains(tool_flags, name);
}

static bool read_flag(const Reader *reader, const char *const *words, guint *index) {
  const char *pipeline = command_line_take_value(words, index, "pass-pipeline")
                             ?: command_line_take_value(words, index, "p");
  if (pipeline) // Here the outermost name is always the root, so any(...) is no group.
    return add_pipeline(reader, pipeline,
                        g_str_has_prefix(pipeline, ANY_OP "(") ? ANY_OP : reader->root);

  const char *flag = words[*index] + 1 + (words[*index][1] == '-');
  g_autofree char *name = g_strndup(flag, strcspn(flag, "={"));
  const char *rest = flag + strlen(name);
  if (catalog_find(name)) {
    g_autofree char *step =
        *rest == '=' ? g_strdup_printf("%s{%s}", name, rest + 1) : g_strdup(flag);
    return add_pipeline(reader, step, reader->root);
  }
  if (reader->root && !is_tool_flag(name)) {
    g_autofree char *hint = catalog_did_you_mean(name);
    const char *found = strstr(reader->text, name);
    return fail_at(reader->error, reader->text, found ? found - reader->text : 0, strlen(name),
                   "unknown pass '%.80s'%s", name, hint);
  }
  const char *value =
      g_strv_contains(flags_with_values, name) ? command_line_take_value(words, index, name) : NULL;
  g_ptr_array_add(reader->line->flags, value ? g_strconcat("--", name, "=", value, NULL)
                                             : g_strconcat("--", flag, NULL));
  return true;
}

/// Of several *-opt in a pipe, only the last one's way of printing shows. What an earlier one
/// elided stays elided.
static void forget_printing(GPtrArray *flags) {
  for (guint i = flags->len; i-- > 0;)
    if (g_str_has_prefix(flags->pdata[i], "--mlir-print-") &&
        !g_str_has_prefix(flags->pdata[i], "--mlir-print-ir-"))
      g_ptr_array_remove_index(flags, i);
}

static bool read_program(const Reader *reader, const char *command) {
  if (!span_trim(span_of(command)).length)
    return true;
  g_auto(GStrv) all = NULL;
  if (!g_shell_parse_argv(command, NULL, &all, NULL))
    return fail(reader->error, FAILURE_USAGE, "a quote is never closed in: %.200s", command);
  const char *const *words = (const char *const *)all;
  while (*words && (g_strv_contains(STRINGS("//", "$", "RUN:", "not", "--crash", "env"), *words) ||
                    (g_ascii_isupper(**words) && strchr(*words, '='))))
    words++;
  if (!*words)
    return true;
  if (**words != '-' && !is_opt_tool(*words)) {
    g_ptr_array_add(reader->line->others, g_strdupv((char **)words));
    return true;
  }
  forget_printing(reader->line->flags);
  reader->line->expects_failure |= words > (const char *const *)all && strcmp(all[0], "not") == 0;
  for (guint i = **words != '-'; words[i]; i++) {
    if (strcmp(words[i], "2>&1") == 0)
      reader->line->merges_errors = true;
    if (words[i][0] != '-' || !words[i][1])
      g_ptr_array_add(reader->line->flags, g_strdup(words[i]));
    else if (!read_flag(reader, words, &i))
      return false;
  }
  return true;
}

/// The end of the first program in `text`: an unquoted `|`, `;` or `&&`.
static const char *end_of_program(const char *text) {
  char quote = 0;
  for (; *text; text++) {
    if (*text == '\\' && quote != '\'' && text[1])
      text++;
    else if (quote ? *text == quote : *text == '"' || *text == '\'')
      quote = quote ? 0 : *text;
    else if (!quote && (*text == '|' || *text == ';' || g_str_has_prefix(text, "&&")))
      break;
  }
  return text;
}

bool command_line_parse(const char *text, const char *root, bool any_dialect, CommandLine *line,
                        GError **error) {
  line->steps = steps_new();
  line->flags = g_ptr_array_new_null_terminated(0, g_free, true);
  line->others = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
  // The continuation lines of a pasted RUN line each start with the marker again.
  g_autoptr(GString) joined = g_string_new(text);
  g_string_replace(joined, "// RUN:", "", 0);
  Reader reader = {joined->str, root, any_dialect || strstr(text, "allow-unregistered"), line,
                   error};
  for (const char *start = joined->str; *start;) {
    const char *end = end_of_program(start);
    g_autofree char *command = span_copy(span_between(start, end));
    if (!read_program(&reader, command))
      return false;
    start = end + strspn(end, "|;&");
  }
  return true;
}

const char *command_line_flag(const CommandLine *line, const char *name) {
  EACH (const char, flag, line->flags) {
    if (!g_str_has_prefix(flag, "--") || !g_str_has_prefix(flag + 2, name))
      continue;
    const char *rest = flag + 2 + strlen(name);
    if (!*rest || *rest == '=')
      return rest + (*rest == '=');
  }
  return NULL;
}

char *command_line_leftovers(const CommandLine *line, bool (*is_followed)(const char *word)) {
  GString *text = g_string_new(NULL);
  EACH (const char, flag, line->flags)
    if (!is_followed || !is_followed(flag))
      g_string_append_printf(text, " %s", flag);
  EACH (char *, words, line->others) {
    g_autofree char *piped = g_strconcat("| ", words[0], NULL);
    if (!is_followed || !is_followed(piped))
      g_string_append_printf(text, " %s", piped);
  }
  return g_string_free(text, false);
}

const char *const *command_line_other(const CommandLine *line, const char *program) {
  EACH (char *, words, line->others) {
    g_autofree char *name = g_path_get_basename(words[0]);
    if (g_str_has_prefix(name + (*name == '%'), program))
      return (const char *const *)words;
  }
  return NULL;
}
