// Running the user's programs on the shell's own streams. Each fails unless the program succeeds.
#include "repl/dispatch/command.h"
#include <fcntl.h>
#include <unistd.h>

#include "lib/support/file.h"
#include "lib/support/interrupt.h"
#include "lib/support/program.h"
#include "repl/view/progress.h"

static bool check_status(int status, const char *what, GError **error) {
  g_autofree char *fate = program_describe_status(status);
  return status == 0 || (interrupt_check(error) && fail(error, FAILURE_CHECK, "%s %s", what, fate));
}

static bool run(const Shell *shell, const char *const *argv, const Span *given, const char *what,
                GError **error) {
  if (output_format() != OUTPUT_TEXT) { // Standard output is for JSON alone.
    g_auto(ProgramResult) result = {0};
    if (!program_capture(argv, given ? *given : span_of(""), NULL, &result, error))
      return false;
    output_bytes(span_of_bytes(result.out));
    output_job_log(span_of_bytes(result.err), NULL, NULL);
    return check_status(result.status, what, error);
  }
  output_flush();
  g_auto(ProgressPause) pause = progress_pause();
  AUTO_CLOSE int input = given                    ? file_in_memory(*given, error)
                         : shell->stdin_is_script ? open("/dev/null", O_RDONLY | O_CLOEXEC)
                                                  : dup(STDIN_FILENO);
  if (given && input < 0)
    return false;
  int status = 0;
  if (!program_run(argv, input, &status, error))
    return false;
  if (status == 0 && isatty(STDIN_FILENO))
    interrupt_clear(); // The program got that Ctrl-C too, and dealt with it.
  return check_status(status, what, error);
}

bool run_in_foreground(const Shell *shell, const char *const *argv, const char *what,
                       GError **error) {
  return run(shell, argv, NULL, what, error);
}

bool pipe_into(const Shell *shell, const char *command, Span input, GError **error) {
  return run(shell, SHELL_COMMAND(command), &input, "the program", error);
}
