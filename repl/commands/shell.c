// Commands about the shell itself: source, ! and quit.
#include <unistd.h>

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
  return interrupt_check(error) && (status == LOOP_OK || status == LOOP_OUTPUT_CLOSED ||
                                    fail(error, FAILURE_CHECK, "a command in %s failed", path));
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
    {
        .syntax.name = "source",
        .syntax.summary = "Run the commands in a file",
        .syntax.example = "source lower.mlirsh",
        .syntax
            .params = {{.key = "file", .kind = PARAM_FILE, .label = "FILE", .help = "The script"}},
        .run = source,
    },
    {
        .syntax.name = "!",
        .syntax.summary = "Run a shell command",
        .syntax.details = "It counts as failed if the command does.",
        .syntax.example = "! ls *.mlir",
        .syntax.params = {{.key = "command",
                           .kind = PARAM_SHELL,
                           .label = "COMMAND",
                           .help = "A command for /bin/sh"}},
        .traits = RUNS_PROGRAMS,
        .run = escape,
    },
    {
        .syntax.name = "quit",
        .syntax.summary = "Leave the shell; so do `exit` and Ctrl-D",
        .syntax.example = "quit",
        .traits = NEEDS_USER,
        .run = quit,
    },
    {0},
};
