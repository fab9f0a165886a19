// The one input loop.
#ifndef MLIRSH_REPL_DISPATCH_LOOP_H
#define MLIRSH_REPL_DISPATCH_LOOP_H

#include "repl/dispatch/command.h"
#include "repl/dispatch/reader.h"

enum { SOURCE_DEPTH_LIMIT = 32 };

/// Exit statuses, in the order of which one wins.
typedef enum {
  LOOP_OK = 0,
  LOOP_FAILED = 1,
  LOOP_INTERRUPTED = 130,
  LOOP_OUTPUT_CLOSED = 141, ///< As a shell reports SIGPIPE.
} LoopStatus;

/// Runs the reader's commands. A script stops at its first failure unless the shell keeps going;
/// the prompt never stops, and always ends well.
LoopStatus loop_run(Shell *shell, Reader *reader);

/// `is_last` says that the shell ends with this script.
LoopStatus loop_run_file(Shell *shell, const char *path, bool is_last);

/// Ends a command: writes its output, shows `failure` if it is not null, and tidies up. `where` may
/// be null.
LoopStatus loop_conclude(Shell *shell, const char *line, const char *where, GError **failure);

/// Like command_run_line, and it sends the command's output where the line says.
bool redirect_run_line(Shell *shell, const char *line, const char *body, GError **error);

#endif
