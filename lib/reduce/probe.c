// Judging IR by a command of the user's, for `bisect !` and `reduce !`.
#include "lib/reduce/judge.h"
#include <sys/wait.h>

enum { NOT_EXECUTABLE = 126, NOT_FOUND = 127 };

bool probe_run(Session *session, Place place, const char *command, double seconds,
               ProgramResult *result, GError **error) {
  g_autoptr(GBytes) ir = place_print_module(
      session, place, &(PrintRequest){session_style(session, false, false)}, error);
  g_autofree char *limit = g_strdup_printf("%d", (int)seconds + 1);
  const char *const *argv =
      seconds > 0 ? STRINGS("timeout", "--signal=KILL", limit, "/bin/sh", "-c", command)
                  : SHELL_COMMAND(command);
  double started = clock_seconds();
  if (!ir || !program_capture(argv, span_of_bytes(ir), NULL, result, error))
    return false;
  if (seconds > 0 && clock_seconds() - started > seconds)
    return fail(error, FAILURE_TIMEOUT, "the command took over %g s", seconds);
  int code = WIFEXITED(result->status) ? WEXITSTATUS(result->status) : 0;
  if (code != NOT_EXECUTABLE && code != NOT_FOUND)
    return true;
  return fail(error, FAILURE_USAGE, "the command could not be run\n%.*s",
              SPAN_ARGS(span_trim(span_lines(span_of_bytes(result->err), 1, 20))));
}
