// The line on a terminal that shows that a command is still at work. A timer draws it, so it also
// moves while the shell itself is busy.
#ifndef MLIRSH_REPL_VIEW_PROGRESS_H
#define MLIRSH_REPL_VIEW_PROGRESS_H

#include "lib/support/text.h"

/// The line appears half a second from now, on standard error, and names `command`.
void progress_begin(const char *command, bool is_colored);
void progress_end(void);

/// Says for a moment what is being waited for, in the place of the command.
void progress_describe(const char *text);

/// Within such a scope the line is gone, and the terminal is another writer's. Scopes nest.
typedef bool ProgressPause;
ProgressPause progress_pause(void);
void progress_resume(ProgressPause *was_paused);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProgressPause, progress_resume)

/// The line would wipe out text that ends without a newline, so it waits until one follows.
void progress_note_output(Span written);

#endif
