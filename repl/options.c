#include "repl/options.h"

#include "lib/support/error.h"
#include "lib/support/program.h"
#include "lib/support/regex.h"

static Options options;

static gboolean add_script(const char *name, const char *value, gpointer data G_GNUC_UNUSED,
                           GError **error G_GNUC_UNUSED) {
  g_ptr_array_add(options.scripts, g_strdup_printf("%c%s", name[strspn(name, "-")], value));
  return true;
}

static gboolean set_tool(const char *name G_GNUC_UNUSED, const char *value,
                         gpointer data G_GNUC_UNUSED, GError **error) {
  if (options.host.tool)
    return fail(error, FAILURE_USAGE, "only one --opt tool can be used, but '%s' follows '%s'",
                value, options.host.tool);
  options.host.tool = g_strdup(value);
  return true;
}

/// Text options are declared as file names, which GLib passes on with no conversion.
#define FLAG(name, letter, field, help)                                                            \
  {name, letter, 0, G_OPTION_ARG_NONE, &options.field, help, NULL}
#define TEXT(name, field, help, label)                                                             \
  {name, 0, 0, G_OPTION_ARG_FILENAME, &options.field, help, label}
#define LIST(name, field, help, label)                                                             \
  {name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.field, help, label}
#define SCRIPT(name, letter, help, label)                                                          \
  {name, letter, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, add_script, help, label}

const GOptionEntry option_table[] = {
    SCRIPT("command", 'c', "Run a command; -c and -f run in order, and the shell then exits",
           "COMMAND"),
    SCRIPT("file", 'f', "Run a script", "SCRIPT"),
    FLAG("interactive", 'i', interactive, "Go on to standard input after -c and -f"),
    FLAG("resume", 0, resume,
         "Reopen the last prompt session of this folder, or the one whose folder is FILE"),
    TEXT("record", record, "Record a program first; the rest of the line is its command",
         "COMMAND"),
    FLAG("keep-going", 0, keep_going, "Do not stop a script at its first failure"),
    FLAG("json", 0, json, "Answer each command with one line of JSON"),
    FLAG("mcp", 0, mcp, "Serve the Model Context Protocol on standard input and output"),
    FLAG("mcp-allow-all", 0, mcp_allow_all,
         "Let MCP clients start programs, execute IR and use any file"),
    TEXT("color", color, "Colour the output: auto, always or never", "WHEN"),
    FLAG("no-rc", 0, no_rc, "Do not read the rc file"),
    TEXT("complete", complete, "Print what Tab would offer at the end of LINE", "LINE"),
    FLAG("whole-lines", 0, whole_lines,
         "With --complete: print each completed line, a tab and a description"),
    {"opt", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, set_tool,
     "Use the dialects and passes of a project's own *-opt program; its flags go after --", "TOOL"},
    FLAG("outside", 0, host.outside, "With --opt: call the tool, and preload nothing into it"),
    LIST("shared-libs", host.shared_libs, "More libraries for exec, bench and check", "A,B"),
    FLAG("allow-unregistered-dialect", 0, allow_unregistered, "Accept ops of unknown dialects"),
    LIST("irdl-file", host.irdl_files, "Load the dialects of an IRDL file", "FILE"),
    LIST("load-pass-plugin", host.pass_plugins, "Load the passes of a plugin", "FILE"),
    LIST("load-dialect-plugin", host.dialect_plugins, "Load the dialects of a plugin", "FILE"),
    FLAG("version", 0, version, "Print the version"),
    FLAG("help", 'h', help, "Print this help"),
    G_OPTION_ENTRY_NULL,
};

static GOptionContext *context_new(void) {
  g_set_prgname("mlirsh");
  GOptionContext *context = g_option_context_new("[FILE] [-- TOOL-FLAG...]");
  g_option_context_set_summary(
      context,
      "An interactive shell for MLIR pass pipelines. FILE is loaded first; - is standard "
      "input.\nWith no -c or -f, commands come from standard input. `mlirsh -c help` lists them.");
  g_option_context_set_help_enabled(context, false);
  g_option_context_add_main_entries(context, option_table, NULL);
  return context;
}

char *options_help(void) {
  g_autoptr(GOptionContext) context = context_new();
  g_autofree char *help = g_option_context_get_help(context, true, NULL);
  GString *text = g_string_new(help);
  g_string_replace(text, "…", "...", 0);
  return g_string_free(text, false);
}

/// mlir-opt takes its long options with one dash too.
static void double_dashes(char **words) {
  for (; *words; words++)
    for (const GOptionEntry *entry = option_table; entry->long_name; entry++)
      if (**words == '-' && g_str_has_prefix(*words + 1, entry->long_name)) {
        g_autofree char *old = *words;
        *words = g_strconcat("-", old, NULL);
      }
}

static void split_at_commas(char ***list) {
  if (!*list)
    return;
  g_auto(GStrv) old = *list;
  g_autofree char *joined = g_strjoinv(",", old);
  *list = g_strsplit(joined, ",", -1);
}

/// dlopen looks for a name with no slash among the system's libraries only.
static void anchor_paths(char **paths) {
  for (; paths && *paths; paths++)
    if (!strchr(*paths, '/') && g_file_test(*paths, G_FILE_TEST_EXISTS)) {
      g_autofree char *old = *paths;
      *paths = g_strconcat("./", old, NULL);
    }
}

static bool check(char **rest, GError **error) {
  if (rest[0] && rest[1])
    return fail(error, FAILURE_USAGE, "only one FILE can be loaded, but '%s' follows '%s'", rest[1],
                rest[0]);
  if (options.color && !g_strv_contains(STRINGS("auto", "always", "never"), options.color))
    return fail(error, FAILURE_USAGE, "--color takes auto, always or never, not '%s'",
                options.color);
  if (options.mcp && (options.json || options.interactive || g_strcmp0(rest[0], "-") == 0))
    return fail(error, FAILURE_USAGE,
                "--mcp takes over standard input and output, so it excludes --json, -i and -");
  if (options.host.sandboxed && options.resume)
    return fail(
        error, FAILURE_USAGE,
        "a saved session may start programs, so with --mcp, --resume needs --mcp-allow-all");
  if (options.record && rest[0])
    return fail(error, FAILURE_USAGE, "--record takes the place of a FILE, such as '%s'", rest[0]);
  if (options.host.outside && !options.host.tool)
    return fail(error, FAILURE_USAGE, "--outside needs --opt");
  if (options.host.tool_flags && *options.host.tool_flags[0] != '-')
    return fail(error, FAILURE_USAGE, "what follows -- goes to the tool, so put '%s' before it",
                options.host.tool_flags[0]);
  if (options.host.sandboxed && options.host.tool)
    return fail(error, FAILURE_USAGE,
                "--opt starts a program, so with --mcp it needs --mcp-allow-all");
  return true;
}

/// Without --opt, `--` only ends the options.
static void take_tool_flags(char **words) {
  bool has_tool = false;
  for (; *words && strcmp(*words, "--") != 0; words++)
    has_tool |= regex_matches("^--?opt(=|$)", *words);
  if (!has_tool || !*words)
    return;
  options.host.tool_flags = words[1] ? g_strdupv(words + 1) : NULL;
  for (; *words; words++)
    g_clear_pointer(words, g_free);
}

static void take_recorded_command(char **words) {
  while (*words && strcmp(*words, "--record") != 0)
    words++;
  if (!*words || !words[1])
    return;
  g_clear_pointer(words, g_free);
  GString *command = g_string_new(NULL);
  for (words++; *words; words++) {
    g_autofree char *word = g_steal_pointer(words);
    g_autofree char *quoted = program_quote(word);
    g_string_append_printf(command, "%s%s", command->len ? " " : "", quoted);
  }
  options.record = g_string_free(command, false);
}

static bool parse_words(GStrv *words, GError **error) {
  g_autoptr(GOptionContext) context = context_new();
  take_recorded_command(*words);
  if (g_strv_contains((const char *const *)*words, "--"))
    take_tool_flags(*words);
  double_dashes(*words);
  g_autoptr(GError) failure = NULL;
  return g_option_context_parse_strv(context, words, &failure) ||
         fail(error, FAILURE_USAGE, "%s", failure->message);
}

/// A saved session gets the plugins or tool that it had, unless the command line names some.
static bool find_saved_session(GError **error) {
  g_autofree char *folder = options.file && g_file_test(options.file, G_FILE_TEST_IS_DIR)
                                ? g_steal_pointer(&options.file)
                                : NULL;
  options.saved = saved_session_open(folder, error);
  HostConfig *host = &options.host;
  if (!options.saved || host->tool || host->pass_plugins || host->dialect_plugins ||
      host->irdl_files || host->shared_libs)
    return options.saved;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add(builder, "mlirsh");
  EACH_STRING (flag, options.saved->flags)
    g_strv_builder_add(builder, flag);
  g_auto(GStrv) words = g_strv_builder_end(builder);
  if (!parse_words(&words, error))
    return false;
  saved_session_drop_missing(options.saved, host);
  return true;
}

Options *options_parse(char **argv, GError **error) {
  options.scripts = g_ptr_array_new();
  g_auto(GStrv) words = g_strdupv(argv);
  if (!parse_words(&words, error))
    return NULL;
  char **rest = words + 1 + (g_strcmp0(words[1], "--") == 0);
  options.file = g_strdup(rest[0]);
  if (options.resume && !find_saved_session(error))
    return NULL;
  options.host.sandboxed = options.mcp && !options.mcp_allow_all;
  split_at_commas(&options.host.shared_libs);
  anchor_paths(options.host.shared_libs);
  anchor_paths(options.host.pass_plugins);
  anchor_paths(options.host.dialect_plugins);
  return check(rest, error) ? &options : NULL;
}
