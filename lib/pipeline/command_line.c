#include "lib/pipeline/command_line.h"

#include "lib/pipeline/catalog.h"
#include "lib/pipeline/resolve.h"
#include "lib/pipeline/shell_line.h"
#include "lib/pipeline/tool_help.h"
#include "lib/support/error.h"
#include "lib/support/regex.h"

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
                                                "mlir-timing-display",
                                                "mlir-output-format",
                                                "mlir-pass-statistics-display",
                                                "mlir-pass-pipeline-crash-reproducer",
                                                "mlir-generate-reproducer",
                                                "mlir-diagnostic-verbosity-level",
                                                "output-split-marker",
                                                "remarks-filter",
                                                "remark-format",
                                                NULL};

typedef struct {
  const char *text;
  const char *root;
  bool any_dialect;
  CommandLine *line;
  GError **error;
  bool pasted;         // A person gave it, and not a RUN line.
  bool has_opt;        // An earlier command was a *-opt.
  bool piped;          // Its result reaches this command through a pipe.
  const char *written; // The file that it wrote its result to, or null.
} Reader;

void command_line_clear(CommandLine *line) {
  g_clear_pointer(&line->steps, g_ptr_array_unref);
  g_clear_pointer(&line->flags, g_ptr_array_unref);
  g_clear_pointer(&line->tool_flags, g_ptr_array_unref);
  g_clear_pointer(&line->others, g_ptr_array_unref);
}

bool command_line_is_opt(const char *word) {
  g_autofree char *name = g_path_get_basename(word);
  size_t length = strlen(name);
  while (length && strchr("-.0123456789", name[length - 1]))
    name[--length] = '\0';
  return g_str_has_suffix(name, "-opt") || g_str_has_suffix(name, "_opt") ||
         g_str_has_suffix(name, "_OPT") || g_str_has_suffix(name, "_OPT}") ||
         g_str_has_suffix(name, "_OPT)");
}

bool command_line_recognise(const char *text) {
  g_autofree char *clean = pasted_clean(text);
  g_auto(GStrv) words = g_strsplit_set(g_strstrip(clean), " \t\r\n", -1);
  if (!words[0])
    return false;
  if (words[0][strspn(words[0], "'\"")] == '-' || g_strv_contains(STRINGS("not", "cat"), words[0]))
    return true;
  if (strpbrk(words[0], ",") || catalog_find(words[0]))
    return false;
  // Other words may stand before the program, but not the start of a pipeline.
  EACH_STRING (word, words) {
    if (command_line_is_opt(word) && !strchr(word, ',') && !catalog_find(word))
      return true;
    if (strpbrk(word, "({"))
      break;
  }
  return false;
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

/// Some flags make the tool do something else than run passes.
static bool is_own_flag_of_tool(const char *name) {
  return tool_help_has_flag(name) && !g_str_has_prefix(name, "help") &&
         !g_strv_contains(STRINGS("version", "list-passes"), name);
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
  if (!is_tool_flag(name) && is_own_flag_of_tool(name)) {
    const char *given =
        tool_help_flag_takes_value(name) ? command_line_take_value(words, index, name) : NULL;
    g_ptr_array_add(reader->line->tool_flags, given ? g_strconcat("--", name, "=", given, NULL)
                                                    : g_strconcat("--", flag, NULL));
    return true;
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
static void forget_printing(GPtrArray *flags, guint earlier) {
  for (guint i = earlier; i-- > 0;)
    if (g_str_has_prefix(flags->pdata[i], "--mlir-print-") &&
        !g_str_has_prefix(flags->pdata[i], "--mlir-print-ir-"))
      g_ptr_array_remove_index(flags, i);
}

static bool refuse_word(const Reader *reader, const char *word, const char *reason) {
  const char *found = strstr(reader->text, word);
  return fail_at(reader->error, reader->text, found ? found - reader->text : 0,
                 found ? strlen(word) : 1, "'%.80s' %s", word, reason);
}

/// A word that is no flag can only be the one input file.
static bool check_input(const Reader *reader, const char *const *words, guint index,
                        const char *earlier) {
  const char *word = words[index];
  bool follows_program = index == 1 && *words[0] != '-';
  if (strchr(word, '=') && !g_str_has_suffix(word, ".mlir"))
    return refuse_word(
        reader, word,
        "stands alone; options are joined to their pass, as in --PASS=\"NAME=VALUE\"");
  if (catalog_find(word))
    return refuse_word(reader, word, "is a pass, but has no dashes before it");
  if (*word == '@')
    return refuse_word(reader, word, "is a file of flags, which is not read; paste its words");
  if (earlier || !(follows_program || regex_matches("^-$|^%|/|\\w\\.\\w", word)))
    return refuse_word(reader, word, "is neither a flag nor the input file");
  return true;
}

/// Only the names of files may be left for a shell to work out.
static bool check_expansions(const Reader *reader, const ShellCommand *command,
                             const char *const *words) {
  for (guint i = *words[0] != '-'; words[i]; i++) {
    bool is_file = (*words[i] != '-' && g_str_has_suffix(words[i], ".mlir")) ||
                   (i && strcmp(words[i - 1], "-o") == 0);
    if (!is_file && g_ptr_array_find(command->expanding, words[i], NULL))
      return refuse_word(reader, words[i], "needs a shell to expand it; paste what it stands for");
  }
  return true;
}

static bool read_opt(Reader *reader, const ShellCommand *command, const char *const *words) {
  CommandLine *line = reader->line;
  guint old_steps = line->steps->len, old_flags = line->flags->len;
  const char *input = NULL, *output = command->output;
  if (reader->pasted && strcmp(reader->text, words[0]) == 0 && **words != '-')
    return refuse_word(reader, words[0], "is no pass, and as a program it is given none");
  if (reader->pasted && !check_expansions(reader, command, words))
    return false;
  for (guint i = **words != '-'; words[i]; i++) {
    output = command_line_take_value(words, &(guint){i}, "o") ?: output;
    if (words[i][0] == '-' && words[i][1]) {
      if (!read_flag(reader, words, &i))
        return false;
      continue;
    }
    if (reader->pasted && !check_input(reader, words, i, input))
      return false;
    input = words[i];
    g_ptr_array_add(line->flags, g_strdup(input));
  }
  input = input && strcmp(input, "-") != 0 ? input : command->input;
  bool continues = input ? g_strcmp0(input, reader->written) == 0 : reader->piped;
  if (reader->has_opt && !continues) {
    if (reader->pasted)
      return refuse_word(
          reader, shell_joint_text(command->joint),
          "starts a command that does not read the result of the one before; add one at a time");
    g_ptr_array_remove_range(line->steps, 0, old_steps);
    g_ptr_array_remove_range(line->flags, 0, old_flags);
  } else {
    forget_printing(line->flags, old_flags);
  }
  reader->has_opt = true;
  reader->written = output;
  reader->piped = !output || strcmp(output, "-") == 0;
  line->merges_errors |= command->merges_errors;
  return true;
}

static bool read_command(Reader *reader, const ShellCommand *command) {
  const char *const *all = (const char *const *)command->words->pdata, *const *words = all;
  while (*words && (g_strv_contains(STRINGS("not", "--crash", "env", "time"), *words) ||
                    (g_ascii_isupper(**words) && strchr(*words, '='))))
    words++;
  reader->piped &= command->joint == JOINT_PIPE;
  if (!*words)
    return true;
  if (**words == '-' || command_line_is_opt(*words)) {
    reader->line->expects_failure |= strcmp(all[0], "not") == 0;
    return read_opt(reader, command, words);
  }
  for (guint i = 1; reader->pasted && words[i]; i++)
    if (command_line_is_opt(words[i]) &&
        !g_strv_contains(STRINGS("cd", "ninja", "make", "cmake"), *words))
      return refuse_word(reader, *words, "is not understood before the *-opt program");
  reader->piped &= !reader->pasted || g_strv_contains(STRINGS("cat", "tee"), *words);
  g_ptr_array_add(reader->line->others, g_strdupv((char **)words));
  return true;
}

static bool read_line(Reader *reader) {
  CommandLine *line = reader->line;
  line->steps = steps_new();
  line->flags = g_ptr_array_new_null_terminated(0, g_free, true);
  line->tool_flags = g_ptr_array_new_with_free_func(g_free);
  line->others = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
  reader->any_dialect |= strstr(reader->text, "allow-unregistered") != NULL;
  g_autoptr(GPtrArray) commands = shell_line_parse(reader->text, reader->error);
  if (!commands)
    return false;
  EACH (const ShellCommand, command, commands)
    if (!read_command(reader, command))
      return false;
  return true;
}

bool command_line_parse(const char *text, const char *root, bool any_dialect, CommandLine *line,
                        GError **error) {
  g_autofree char *clean = pasted_clean(text);
  return read_line(&(Reader){.text = clean,
                             .root = root,
                             .any_dialect = any_dialect,
                             .line = line,
                             .error = error,
                             .pasted = true});
}

bool command_line_parse_run(const char *text, const char *root, bool any_dialect, CommandLine *line,
                            GError **error) {
  return read_line(&(Reader){
      .text = text, .root = root, .any_dialect = any_dialect, .line = line, .error = error});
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
