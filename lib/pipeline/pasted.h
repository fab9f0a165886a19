// Undoes what web pages, word processors and terminals do to a command that is copied from them.
#ifndef MLIRSH_PIPELINE_PASTED_H
#define MLIRSH_PIPELINE_PASTED_H

/// The command with plain dashes, quotes and spaces, and without prompts, RUN markers, continuation
/// marks and comments. Text in plain quotes stays as it is.
char *pasted_clean(const char *text);

#endif
