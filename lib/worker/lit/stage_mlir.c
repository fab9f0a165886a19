// The stages that are MLIR's own programs: mlir-opt, mlir-translate and mlir-runner.
#include <stdlib.h>
#include <unistd.h>

#include "lib/lit/text/directives.h"
#include "lib/pipeline/host.h"
#include "lib/support/copies.h"
#include "lib/support/file.h"
#include "lib/support/program.h"
#include "lib/support/regex.h"
#include "lib/worker/lit/stage.h"
#include "lib/worker/mlir/Drivers.h"
#include "lib/worker/mlir/Registry.h"

/// The index of the word that names the input file, or 0.
static guint find_input(const Stage *stage) {
  const char *const *words = stage_words(stage);
  for (guint i = 1; words[i]; i++) {
    bool is_value = regex_matches("^--?(p|pass-pipeline|irdl-file|shared-libs|e|log-actions-to)$",
                                  words[i - 1]);
    if (!is_value && (strcmp(words[i], "-") == 0 || strcmp(words[i], stage->run->path) == 0 ||
                      g_hash_table_contains(stage->run->files, words[i]) ||
                      regex_matches("^/|^[^-(]*\\.\\w+$", words[i])))
      return i;
  }
  return 0;
}

/// Makes the input file the stage's standard input, and gives its name.
static const char *take_input(Stage *stage, GError **error) {
  guint index = find_input(stage);
  const char *name = index ? g_ptr_array_steal_index(stage->words, index) : "-";
  if (!stage_read(stage, name, &stage->input, error))
    return NULL;
  EACH_STRING (word, stage_words(stage) + 1) {
    const char *obstacle = NULL;
    if (strstr(word, LIT_TEMPORARY))
      obstacle = "%t can only be an input or an output";
    else if (*word == '@' ||
             regex_matches("^--?(h$|help|version$|list-passes|show-dialects|dump-object-"
                           "file|link-nested-modules|mlir-enable-debugger-hook)",
                           word))
      obstacle = "only the real program has that";
    else if (host_config()->sandboxed && regex_matches("irdl-file|library-paths", word))
      obstacle = "reading another file needs --mcp-allow-all";
    if (obstacle) {
      stage_refuse(error, "%s: %s", word, obstacle);
      return NULL;
    }
  }
  return strcmp(name, "-") == 0 ? "<stdin>" : name;
}

/// Notes the parts of the input in which the stage has reported errors.
static void blame_errors(Stage *stage, const char *name) {
  g_autoptr(GBytes) log = file_map(stage->err);
  Span text = span_of_bytes(log);
  g_autofree char *escaped = regex_escape(span_of(name));
  g_autofree char *pattern =
      g_strdup_printf("(?m)^(within split at )?%s:(\\d+)( offset :\\d+)?:\\d+: error: ", escaped);
  EACH_MATCH (match, pattern, text) {
    g_autofree char *digits = span_copy(match.group[2]);
    int line = 0;
    text_to_int(digits, 0, G_MAXINT - 1, &line);
    // A part is named after the line of the marker before it.
    stage_blame(stage, stage->input, line + (match.group[1].data && line > 1));
  }
}

static void note_verification(const Stage *stage) {
  EACH_STRING (word, stage_words(stage))
    if (regex_matches("^--?verify-diagnostics", word))
      json_object_set_new(stage->run->checked, "diagnostics", json_true());
}

/// MLIR's test passes are not linked in. In a pipeline, mlir-opt would take one for a mistake.
static bool check_test_passes(const char *word, GError **error) {
  EACH_MATCH (match, "(?<=[(,])\\s*\\Ktest-[-\\w]+", span_of(word))
    if (mlirshPassLookup(match.group[0]) == MlirshNotRegistered)
      return stage_refuse(error, "%.*s: there is no such pass here", SPAN_ARGS(match.group[0]));
  return true;
}

/// Puts what mlirsh was started with in the place of the line's own plugins.
static bool use_extensions(Stage *stage, GError **error) {
  const HostConfig *host = host_config();
  bool has_irdl = false;
  for (guint i = 1; i < stage->words->len; i++) {
    const char *word = stage_words(stage)[i];
    has_irdl |= regex_matches("^--?irdl-file", word);
    if (!check_test_passes(word, error))
      return false;
    if (!regex_matches("^--?load-(pass|dialect)-plugin", word))
      continue;
    if (!host->pass_plugins && !host->dialect_plugins)
      return stage_refuse(error, "%s: start mlirsh with that flag", word);
    g_ptr_array_remove_range(stage->words, i,
                             strchr(word, '=') || i + 1 == stage->words->len ? 1 : 2);
    i--;
  }
  if (has_irdl || !host->irdl_files)
    return true;
  if (host->irdl_files[1] || host->sandboxed)
    return stage_refuse(error, "mlirsh's own --irdl-file: mlir-opt takes one, and has to read it");
  g_ptr_array_add(stage->words,
                  g_strconcat("--irdl-file=", copies_path(host->irdl_files[0]), NULL));
  return true;
}

static int opt_main(Stage *stage, void *name, GError **error) {
  if (mlirshOptParseFlags(stage_words(stage)))
    return mlirshOptMain(stage->run->module->context, stage->input, span_of(name),
                         stage->result == stage->out ? STDOUT_FILENO : stage->result);
  Span complaints = span_of_bytes(file_map(STDERR_FILENO)), first = {0};
  span_next_line(&complaints, &first);
  stage_refuse(error, "a flag: %.*s", SPAN_ARGS(first));
  return 1;
}

/// For a program that opens its input itself. The name shows in locations, so it is added to the
/// words where the file will do. Gives what the program will call its input.
static const char *name_input(Stage *stage, const char *name) {
  g_autoptr(GBytes) on_disk =
      g_file_test(name, G_FILE_TEST_IS_REGULAR) ? file_read(name, NULL) : NULL;
  if (!on_disk || !span_equal(span_of_bytes(on_disk), stage->input))
    return "<stdin>";
  g_ptr_array_add(stage->words, g_strdup(name));
  return name;
}

static int program_main(Stage *stage, void *unused G_GNUC_UNUSED, GError **error) {
  dup2(stage->result, STDOUT_FILENO);
  setenv("PYTHONDONTWRITEBYTECODE", "1", true); // Tools from wheels have launchers in Python.
  program_restore_data_limit();
  execvp(stage_words(stage)[0], (char *const *)stage_words(stage));
  fail_errno(error, "start %s", stage_words(stage)[0]);
  return 1;
}

/// Runs a real program in the place of the stage's words.
static bool run_program(Stage *stage, GStrv command, const char *name, GError **error) {
  stage->words = texts_new();
  EACH_STRING (word, command)
    g_ptr_array_add(stage->words, g_strdup(word));
  name = name_input(stage, name);
  if (!stage_fork(stage, program_main, NULL, MAY_START_PROGRAMS, error))
    return false;
  if (stage->status)
    blame_errors(stage, name);
  return true;
}

static bool replay_in_program(Stage *stage, const char *name, GError **error) {
  const Module *module = stage->run->module;
  const StandIn *wanted = stage->run->stand_in;
  g_auto(GStrv) command = module->backend->command(module, wanted->slice, &wanted->style, error);
  if (!command)
    return false;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_addv(builder, (const char **)command);
  EACH_STRING (flag, wanted->flags)
    g_strv_builder_add(builder, flag);
  if (wanted->verifies)
    g_strv_builder_add(builder, wanted->only_expected ? "--verify-diagnostics=only-expected"
                                                      : "--verify-diagnostics");
  return run_program(stage, g_strv_builder_end(builder), name, error);
}

static int replay_main(Stage *stage, void *name, GError **error) {
  return !replay_run(stage->run->module, stage->run->stand_in, name, fdopen(stage->result, "w"),
                     error);
}

/// The session's pipeline holds the passes of every *-opt in the line, so only the first does any.
static bool stand_in(Stage *stage, const char *name, GError **error) {
  if (!span_equal(stage->input, stage->run->text))
    return file_write_fd(stage->result, stage->input) || fail_errno(error, "hold the output");
  if (stage->run->module->backend->abilities & CAN_GIVE_COMMAND)
    return replay_in_program(stage, name, error);
  return stage_fork(stage, replay_main, (void *)name, MAY_DO_ANYTHING, error);
}

bool stage_opt(Stage *stage, GError **error) {
  const char *program = stage_words(stage)[0], *name = take_input(stage, error);
  if (!name)
    return false;
  // Despite its name, it has a driver of its own, which does more than run passes.
  static const char INTERPRETER[] = "(^|/)mlir-transform-opt(-\\d+)?$";
  if (regex_matches(INTERPRETER, program) && !regex_matches(INTERPRETER, host_config()->tool ?: ""))
    return stage_refuse(error, "%s: no other *-opt can stand in for it", program);
  note_verification(stage);
  if (stage->run->stand_in)
    return stand_in(stage, name, error);
  if (stage->run->module->backend->abilities & CAN_GIVE_COMMAND)
    return run_program(stage, host_tool_command(stage_words(stage) + 1), name, error);
  if (!regex_matches("(^|/)mlir-opt(-\\d+)?$", program) && !host_is_extended() &&
      !host_config()->embeds_dialects)
    return stage_refuse(error, "%s: it is not mlir-opt, and no plugin stands in for it", program);
  if (!use_extensions(stage, error) ||
      !stage_fork(stage, opt_main, (void *)name, MAY_ONLY_READ, error))
    return false;
  if (!stage->status)
    return true;
  // Bytecode names its dialects in a table of strings.
  if (span_starts_with(stage->input, "ML\xefR") &&
      memmem(stage->input.data, stage->input.length, "test", sizeof "test"))
    return stage_refuse(error, "%s: MLIR's test dialects are not linked in", name);
  blame_errors(stage, name);
  return true;
}

static int translate_main(Stage *stage, void *unused G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
  dup2(stage->result, STDOUT_FILENO);
  return mlirshTranslateMain(stage_words(stage));
}

bool stage_translate(Stage *stage, GError **error) {
  const char *name = take_input(stage, error);
  if (!name)
    return false;
  EACH_STRING (word, stage_words(stage))
    if (regex_matches("^--?test-", word))
      return stage_refuse(error, "%s: MLIR's test translations are not linked in", word);
  note_verification(stage);
  name = name_input(stage, name);
  if (!stage_fork(stage, translate_main, NULL, MAY_ONLY_READ, error))
    return false;
  if (stage->status)
    blame_errors(stage, name);
  return true;
}

static int runner_main(Stage *stage, void *unused G_GNUC_UNUSED, GError **error) {
  // No profile is left in the home folder, and no complaint about that in the test's output.
  setenv("JITDUMPDIR", "/dev/null", true);
  AUTO_CLOSE int unread = file_in_memory((Span){0}, error);
  if (unread < 0)
    return 1;
  dup2(unread, STDERR_FILENO);
  mlirshRunnerPrepare();
  dup2(stage->err, STDERR_FILENO);
  return mlirshRunnerMain(stage_words(stage));
}

bool stage_runner(Stage *stage, GError **error) {
  if (host_config()->sandboxed)
    return fail(error, FAILURE_DENIED, "this test executes its IR, which needs --mcp-allow-all");
  if (!take_input(stage, error))
    return false;
  EACH_STRING (path, host_config()->shared_libs)
    g_ptr_array_add(stage->words, g_strconcat("--shared-libs=", path, NULL));
  return stage_fork(stage, runner_main, NULL, MAY_DO_ANYTHING, error);
}
