// Commands that read the module: load and reload.
#include "lib/load/load.h"

#include <unistd.h>

#include "lib/session/place.h"
#include "lib/session/provider.h"
#include "lib/session/steps.h"
#include "repl/commands/commands.h"
#include "repl/view/progress.h"

static void report_loaded(Shell *shell) {
  Session *session = &shell->session;
  const Plan *plan = session->plan;
  output_result("name", json_text(plan->source->name));
  output_result("steps", json_integer(plan_length(plan)));
  const Census *census = place_known_census(session, (Place){plan, 0});
  if (!census) {
    confirm_plan(shell, "loaded");
    return;
  }
  int ops = census->total;
  output_result("ops", json_integer(ops));
  output_confirm("loaded %s: %d op%s, %d step%s", plan->source->name, ops, PLURAL(ops),
                 plan_length(plan), PLURAL(plan_length(plan)));
  session_warn_of_idle_steps(session, plan);
}

static bool load_file(Shell *shell, const char *argument, SourceChoice choice, GError **error) {
  g_autofree char *path = load_split_line(argument, &choice.line);
  if (choice.line && (choice.chunk || choice.log))
    return fail(error, FAILURE_USAGE, "give only one of :LINE, --chunk and --log");
  if (strcmp(path, "-") == 0 && output_format() == OUTPUT_MCP)
    return fail(error, FAILURE_USAGE, "standard input carries the protocol; give the IR as text");
  if (strcmp(path, "-") == 0 && isatty(STDIN_FILENO))
    progress_end(); // The user is typing there.
  return command_check_path(path, error) && session_load_file(&shell->session, path, choice, error);
}

static bool load(Shell *shell, json_t *arguments, GError **error) {
  const char *text = json_get_string(arguments, "text"), *file = json_get_string(arguments, "file");
  SourceChoice choice = {.chunk = json_get_int(arguments, "chunk"),
                         .run = json_get_int(arguments, "run"),
                         .log = json_get_bool(arguments, "log")};
  if (!text && !file)
    return fail(error, FAILURE_USAGE, "load needs either a FILE or <<END");
  if ((json_object_get(arguments, "chunk") && !choice.chunk) ||
      (json_object_get(arguments, "run") && !choice.run))
    return fail(error, FAILURE_USAGE, "parts and RUN lines count from 1");
  if (choice.log && (choice.chunk || choice.run))
    return fail(error, FAILURE_USAGE, "a log has no parts and no RUN line");
  if (text ? !session_load_text(&shell->session, span_of(text), file, choice, error)
           : !load_file(shell, file, choice, error))
    return false;
  report_loaded(shell);
  return true;
}

static bool reload(Shell *shell, json_t *arguments G_GNUC_UNUSED, GError **error) {
  const Source *source = shell->session.plan->source;
  if (source_provider(source)->is_command)
    return record_program(shell, span_of_bytes(source->bytes).data, error);
  if ((source->path && !command_check_path(source->path, error)) ||
      !session_reload(&shell->session, error))
    return false;
  report_loaded(shell);
  return true;
}

const Command load_commands[] = {
    {
        .syntax.name = "load",
        .syntax.summary =
            "Load a module: text, bytecode, part of a lit test, a reproducer or a log",
        .syntax.details = "The pipeline is kept, unless --run or a reproducer brings one. "
                          "FILE:LINE loads the `// "
                          "-----` part that holds LINE, and line numbers stay the file's. `load "
                          "<<END` takes the IR up "
                          "to a line END. With `load FILE <<END`, the text is used in place of the "
                          "file's contents. If "
                          "the file changes on disk, the session keeps its copy until `reload`.",
        .syntax.example = "load test/fold.mlir:120 --run",
        .syntax.params = {{.key = "file",
                           .kind = PARAM_FILE,
                           .label = "FILE[:LINE]|<<END",
                           .help = "The file; - is standard input",
                           .optional = true},
                          {.key = "chunk",
                           .kind = PARAM_NUMBER,
                           .label = "K",
                           .help = "Load the Kth part of a split file",
                           .flag = "--chunk"},
                          {.key = "run",
                           .kind = PARAM_NUMBER,
                           .label = "K",
                           .help = "Take the passes and flags of the first or Kth RUN line",
                           .flag = "--run",
                           .optional = true},
                          {.key = "log",
                           .kind = PARAM_FLAG,
                           .help = "Read a --mlir-print-ir-after-all log as read-only steps, even "
                                   "if it is not recognised as one",
                           .flag = "--log"},
                          {.key = "text",
                           .kind = PARAM_HEREDOC,
                           .help = "The IR itself, in place of a file"}},
        .traits = READS_ANEW,
        .run = load,
    },
    {
        .syntax.name = "reload",
        .syntax.summary = "Read the file, plugins and defined scripts again",
        .syntax.details = "Steps, marks and settings stay, and so does an edit unless the file has "
                          "changed. Steps that "
                          "start a program will run again.",
        .syntax.example = "reload",
        .traits = NEEDS_MODULE | READS_ANEW,
        .run = reload,
    },
    {0},
};
