// Commands about the shell itself: source, ! and quit.
#include <fcntl.h>
#include <unistd.h>

#include "lib/support/file.h"
#include "lib/support/interrupt.h"
#include "lib/support/program.h"
#include "repl/commands/commands.h"
#include "repl/dispatch/loop.h"

static bool source(Shell *shell, json_t *arguments, GError **error) {
  const char *path = json_get_string(arguments, "file");
  if (shell->depth == SOURCE_DEPTH_LIMIT) {
    shell->too_deep = true;
    return fail(error, FAILURE_USAGE, "source is nested deeper than the limit of %d",
                SOURCE_DEPTH_LIMIT);
  }
  if (access(path, R_OK) != 0)
    return fail_errno(error, "read %s", path);
  shell->depth++;
  LoopStatus status = loop_run_file(shell, strcmp(path, "-") == 0 ? "./-" : path, false);
  shell->depth--;
  return interrupt_check(error) &&
         (status == LOOP_OK || fail(error, FAILURE_CHECK, "a command in %s failed", path));
}

static bool check_status(int status, const char *what, GError **error) {
  g_autofree char *fate = program_describe_status(status);
  return status == 0 || (interrupt_check(error) && fail(error, FAILURE_CHECK, "%s %s", what, fate));
}

bool run_in_foreground(const Shell *shell, const char *const *argv, const char *what,
                       GError **error) {
  if (output_format() != OUTPUT_TEXT) { // Standard output is for JSON alone.
    g_auto(ProgramResult) result = {0};
    if (!program_capture(argv, span_of(""), NULL, &result, error))
      return false;
    output_bytes(span_of_bytes(result.out));
    output_job_log(span_of_bytes(result.err), NULL, NULL);
    return check_status(result.status, what, error);
  }
  output_flush();
  AUTO_CLOSE int input =
      shell->stdin_is_script ? open("/dev/null", O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
  int status = 0;
  if (!program_run(argv, input, &status, error))
    return false;
  if (status == 0 && isatty(STDIN_FILENO))
    interrupt_clear(); // The program got that Ctrl-C too, and dealt with it.
  return check_status(status, what, error);
}

static bool escape(Shell *shell, json_t *arguments, GError **error) {
  return run_in_foreground(shell, SHELL_COMMAND(json_get_string(arguments, "command")),
                           "the command", error);
}

static bool quit(Shell *shell, json_t *arguments G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
  shell->quitting = true;
  return true;
}

const Command shell_commands[] = {
    {{"source",
      "Run the commands in a file",
      NULL,
      "source lower.mlirsh",
      {{"file", PARAM_FILE, "FILE", "The script"}}},
     0,
     source},
    {{"!",
      "Run a shell command",
      "It counts as failed if the command does.",
      "! ls *.mlir",
      {{"command", PARAM_SHELL, "COMMAND", "A command for /bin/sh"}}},
     RUNS_PROGRAMS,
     escape},
    {{"quit", "Leave the shell; so do `exit` and Ctrl-D", NULL, "quit"}, NEEDS_USER, quit},
    {0},
};
