// From the command line to the input loop.
#include <fcntl.h>
#include <unistd.h>

#include "completions/complete.h"
#include "include/mlirsh.h"
#include "lib/attach/attachment.h"
#include "lib/support/file.h"
#include "lib/support/interrupt.h"
#include "lib/support/program.h"
#include "lib/worker/mlir/Registry.h"
#include "lib/worker/mlir/Rewrite.h"
#include "lib/worker/setup.h"
#include "repl/commands/commands.h"
#include "repl/dispatch/loop.h"
#include "repl/inside.h"
#include "repl/mcp/server.h"
#include "repl/options.h"
#include "repl/prompt/prompt.h"

enum { EXIT_WRONG_COMMAND_LINE = 2 };

static bool switch_to_shared_build(const HostConfig *host, char **argv, GError **error) {
  if (worker_can_load_plugins() || host->tool || (!host->pass_plugins && !host->dialect_plugins))
    return true;
  if (!MLIRSH_HAS_SHARED_MLIR)
    return fail(error, FAILURE_UNSUPPORTED,
                "this mlirsh was built without libMLIR.so, which plugins link against; use --opt "
                "with a tool that has the passes, or mlirsh_add_shell");
  g_autofree char *program = program_installed_file(MLIRSH_SHARED_PROGRAM);
  execv(program, argv);
  return fail_errno(error, "start %s, which plugins need", program);
}

/// If a standard stream was closed, the next file opened would take its place.
static void hold_standard_streams(void) {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    if (fcntl(fd, F_GETFD) < 0)
      open("/dev/null", O_RDONLY);
}

static LoopStatus run_first(Shell *shell, const char *name, const char *key, const char *value) {
  g_autoptr(GError) failure = NULL;
  g_autoptr(json_t) arguments = json_pack("{so}", key, json_string_nocheck(value));
  g_autofree char *line = g_strconcat(name, " ", value, NULL);
  output_begin_command(line);
  command_run(shell, command_find(span_of(name)), arguments, &failure);
  return loop_conclude(shell, line, NULL, &failure);
}

static LoopStatus run_command(Shell *shell, char *text, int *line, bool is_last) {
  FILE *file = fmemopen(text, strlen(text), "r");
  Reader reader = reader_for_file(file, "-c");
  reader.line = *line;
  reader.is_last = is_last;
  LoopStatus status = loop_run(shell, &reader);
  *line += MAX(span_count_lines(span_of(text)), 1);
  fclose(file);
  return status;
}

static bool goes_on(const Shell *shell, LoopStatus status) {
  return !shell->quitting && (status == LOOP_OK || (status == LOOP_FAILED && shell->keep_going));
}

/// FILE, then each -c and -f.
static LoopStatus run_arguments(Shell *shell, const Options *options) {
  LoopStatus worst = options->record ? run_first(shell, "record", "command", options->record)
                     : options->file ? run_first(shell, "load", "file", options->file)
                                     : LOOP_OK;
  int line = 0;
  EACH (char, script, options->scripts) {
    if (!goes_on(shell, worst))
      break;
    bool is_last = script == options->scripts->pdata[options->scripts->len - 1] &&
                   !options->interactive && !options->mcp && !options->complete;
    LoopStatus status = *script == 'c' ? run_command(shell, script + 1, &line, is_last)
                                       : loop_run_file(shell, script + 1, is_last);
    worst = MAX(worst, status);
  }
  return worst;
}

static LoopStatus print_completions(Shell *shell, const Options *options) {
  const char *line = options->complete;
  g_autoptr(Candidates) candidates = *line == '-'
                                         ? candidates_new(line, line)
                                         : complete_line(command_syntaxes(), &shell->session, line);
  for (const GOptionEntry *entry = option_table; *line == '-' && entry->long_name; entry++) {
    g_autofree char *flag = g_strconcat("--", entry->long_name, NULL);
    candidates_offer(candidates, flag, entry->description, ' ');
  }
  EACH (const Candidate, candidate, candidates->list) {
    if (options->whole_lines)
      output_printf(STYLE_PLAIN, "%.*s%s\t%s\n", (int)candidates->start, line, candidate->text,
                    candidate->description);
    else
      output_printf(STYLE_PLAIN, "%s\n", candidate->text);
  }
  g_autoptr(GError) failure = NULL;
  return loop_conclude(shell, line, NULL, &failure);
}

static void read_rc_file(Shell *shell) {
  g_autofree char *path = file_in_config_folder("rc");
  if (g_file_test(path, G_FILE_TEST_EXISTS))
    loop_run_file(shell, path, false);
}

static void apply_options(Settings *settings, const Options *options) {
  settings->allow_unregistered |= options->allow_unregistered;
  if (options->color)
    setting_set(settings, setting_find("color", NULL), options->color, NULL);
}

/// The steps and marks that follow must not get the module before.
static void unload_if_load_failed(Reader *reader, const char *command) {
  Session *session = reader->data;
  g_autoptr(Plan) empty = plan_new(NULL, session->plan->anchor, NULL);
  if (span_is(syntax_command_name(command), "load"))
    session_commit(session, empty);
}

/// Runs all of a session of format 2. True if no command failed.
static bool run_saved_script(Shell *shell, const char *path) {
  FILE *file = fopen(path, "re");
  if (!file)
    return loop_run_file(shell, path, false) == LOOP_OK; // For its message.
  Reader reader = reader_for_file(file, path);
  reader.after_failure = unload_if_load_failed;
  reader.data = &shell->session;
  bool keep_going = shell->keep_going;
  shell->keep_going = true;
  LoopStatus status = loop_run(shell, &reader);
  shell->keep_going = keep_going;
  shell->session.settings.validate = true;
  fclose(file);
  return status == LOOP_OK;
}

static void resume(Shell *shell, SavedSession *saved) {
  Session *session = &shell->session;
  output_begin_command("resuming");
  saved_session_restore(saved, session);
  if (saved->script)
    saved->is_whole &= run_saved_script(shell, saved->script);
  session_forget_history(session);
  command_show_warnings(session);
  if (!saved->is_whole)
    output_message("note", "the rest of the session is back; all of it stays in %s",
                   saved->entry->path);
  output_end_command(NULL);
}

static void run_prompt(Shell *shell, Journal *journal) {
  shell->journal = journal;
  journal_save(journal);
  Reader reader = prompt_reader(&shell->session);
  loop_run(shell, &reader);
  journal_save(journal);
  command_show_warnings(&shell->session);
  output_begin_command("saving the session");
  if (journal_has_saved(journal))
    output_report(STYLE_FAINT, "`mlirsh --resume` in this folder brings this session back.\n");
}

static LoopStatus run(Shell *shell, Options *options) {
  bool reads_stdin = (!options->scripts->len || options->interactive) && !options->complete;
  bool prompts = reads_stdin && isatty(STDIN_FILENO) && output_format() == OUTPUT_TEXT;
  g_autoptr(GError) failure = NULL;
  g_autoptr(SavedSession) saved = g_steal_pointer(&options->saved);
  output_begin_command("starting");
  if (!session_refresh_host(&shell->session, &failure)) {
    LoopStatus status = loop_conclude(shell, "", NULL, &failure);
    if (!saved)
      return options->mcp ? mcp_serve(shell, status) : status;
    g_ptr_array_add(
        saved->missing,
        g_strdup("the session lacks its plugins or tool until they work and you `reload`"));
  }
  output_end_command(NULL);
  if (prompts && !options->no_rc)
    read_rc_file(shell);
  apply_options(&shell->session.settings, options);
  shell->stdin_is_script = reads_stdin && !prompts;
  g_autoptr(Journal) journal = prompts ? journal_new(&shell->session) : NULL;
  if (saved)
    resume(shell, saved);
  apply_options(&shell->session.settings, options);
  if (saved && journal)
    journal_continue(journal, saved);
  bool is_partial = saved && !saved->is_whole;
  g_clear_pointer(&saved, saved_session_free);
  LoopStatus status = run_arguments(shell, options);
  if (options->mcp)
    return mcp_serve(shell, status);
  if (prompts && !shell->quitting) {
    run_prompt(shell, journal);
  } else if (goes_on(shell, status) && (reads_stdin || options->complete)) {
    LoopStatus rest =
        options->complete ? print_completions(shell, options) : loop_run_file(shell, "-", true);
    status = MAX(status, rest);
  }
  return is_partial && !prompts ? MAX(status, LOOP_FAILED) : status;
}

static int print_and_leave(const char *text) {
  return file_write_fd(STDOUT_FILENO, span_of(text)) ? 0 : 1;
}

static LoopStatus print_version(Shell *shell) {
  g_autoptr(GError) ignored = NULL;
  if (host_config()->tool)
    session_refresh_host(&shell->session, &ignored);
  g_autofree char *tool = host_describe_tool();
  g_autofree char *text = g_strconcat("mlirsh " MLIRSH_VERSION " (MLIR " MLIRSH_MLIR_VERSION ")",
                                      tool ? ", " : "", tool ?: "", "\n", NULL);
  return print_and_leave(text) ? LOOP_FAILED : LOOP_OK;
}

static int start(char **argv, MlirDialectRegistry registry, bool is_inside, bool is_preloaded) {
  hold_standard_streams();
  g_autoptr(GError) error = NULL;
  Options *options = options_parse(argv, &error);
  if (!options || !switch_to_shared_build(&options->host, argv, &error)) {
    g_autoptr(GString) message = g_string_new(NULL);
    text_append_visible(message, span_of(error->message));
    fprintf(stderr, "mlirsh: %s\nSee mlirsh --help.\n", message->str);
    return EXIT_WRONG_COMMAND_LINE;
  }
  if (options->help) {
    g_autofree char *help = options_help();
    return print_and_leave(help);
  }
  HostConfig *host = &options->host;
  // A project's own shell can be given an --opt tool too.
  host->is_inside = is_inside && (is_preloaded || !host->tool);
  if (host->tool && !host->is_inside)
    host->why_beside = host->outside ? "--outside was given" : inside_enter(host, argv);
  worker_set_up(host, registry.ptr);

  interrupt_install();
  command_install(command_families);
  Shell shell = {.keep_going = options->keep_going};
  session_init(&shell.session,
               (EngineObserver){output_job_log, options->mcp ? mcp_listen : output_progress, NULL});
  output_init(options->mcp    ? OUTPUT_MCP
              : options->json ? OUTPUT_JSON
                              : OUTPUT_TEXT,
              &shell.session.settings);
  apply_options(&shell.session.settings, options);
  LoopStatus status = options->version ? print_version(&shell) : run(&shell, options);
  output_end_command(NULL);
  session_clear(&shell.session);
  attachment_end();
  return (int)status;
}

int mlirshMain(int argc G_GNUC_UNUSED, char **argv, MlirDialectRegistry registry) {
  return start(argv, registry, false, false);
}

void mlirshMainInTool(int argc G_GNUC_UNUSED, char **argv, MlirDialectRegistry registry) {
  char **own = inside_arrive(argv);
  _exit(start(own, registry, true, own != argv));
}
