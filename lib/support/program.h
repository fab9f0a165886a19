// Running other programs. None outlives the process that started it.
#ifndef MLIRSH_SUPPORT_PROGRAM_H
#define MLIRSH_SUPPORT_PROGRAM_H

#include "lib/support/text.h"

typedef struct {
  int status; ///< As waitpid gives it.
  GBytes *out;
  GBytes *err;
} ProgramResult;

void program_result_clear(ProgramResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProgramResult, program_result_clear)

/// Programs get the limit on data that this process has now, whatever its forks set for themselves.
/// One that is built with a sanitizer reserves terabytes.
void program_keep_data_limit(void);
/// For a fork that is about to become a program.
void program_restore_data_limit(void);

/// Runs a program to its end with `input` on standard input and `second_input`, if not null, on
/// descriptor 3. Fails only if it cannot be started or is interrupted; its status is in `result`.
bool program_capture(const char *const *argv, Span input, const Span *second_input,
                     ProgramResult *result, GError **error);

/// A program that stays in the background, with all that it starts.
typedef struct {
  pid_t leader;
  int lifeline;
} Resident;

/// Its standard streams lead nowhere, and `fds` become its descriptors 3 and 4.
bool program_start(const char *const *argv, const int fds[2], Resident *resident, GError **error);
void program_stop(Resident *resident);

/// Runs a program in the foreground on the shell's own output streams. It reads `input_fd`.
bool program_run(const char *const *argv, int input_fd, int *status, GError **error);

/// The arguments that run `command` in the shell.
#define SHELL_COMMAND(command) STRINGS("/bin/sh", "-c", command)

/// "exited with status 1" or "was killed by SIGSEGV (Segmentation fault)".
char *program_describe_status(int status);

/// A file that is installed with this program, by its path from the installation prefix.
char *program_installed_file(const char *relative);

/// One of MLIR's runtime libraries: the copy that came with this program, or else MLIR's own.
char *program_runtime_library(const char *name);

/// Quotes a word for a POSIX shell, if it needs that.
char *program_quote(const char *word);

/// Where the mlirsh program is, if this process is another one. The path must last.
void program_set_own_path(const char *path);

#endif
