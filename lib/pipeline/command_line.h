// Reads mlir-opt's flag spelling, up to a whole pasted command or RUN line. Nothing is executed.
#ifndef MLIRSH_PIPELINE_COMMAND_LINE_H
#define MLIRSH_PIPELINE_COMMAND_LINE_H

#include "lib/pipeline/step.h"

typedef struct {
  GPtrArray *steps;      ///< Of every *-opt in the command, in order, checked and nested.
  GPtrArray *flags;      ///< Their other words, each flag as "--name" or "--name=value".
  GPtrArray *tool_flags; ///< Apart from those, the flags that only the --opt tool knows.
  GPtrArray *others;     ///< The other programs in the command, each as a list of words.
  bool merges_errors;    ///< It has `2>&1`.
  bool expects_failure;  ///< It has lit's `not` before a *-opt.
} CommandLine;

void command_line_clear(CommandLine *line);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommandLine, command_line_clear)

/// Whether `text` is flags or a command, and not a textual pipeline.
bool command_line_recognise(const char *text);

/// Reads what a person typed or pasted. A word that could change the passes is read or refused.
/// With no `root`, the passes are not looked at.
bool command_line_parse(const char *text, const char *root, bool any_dialect, CommandLine *line,
                        GError **error);

/// Reads a RUN line. Of commands that do not feed each other, the last gives the steps.
bool command_line_parse_run(const char *text, const char *root, bool any_dialect, CommandLine *line,
                            GError **error);

/// The value of a flag in `flags`: null if it is absent, empty if it has none.
const char *command_line_flag(const CommandLine *line, const char *name);

/// The flags and other programs that `is_followed` (if given) rejects, each after a space.
char *command_line_leftovers(const CommandLine *line, bool (*is_followed)(const char *word));

/// Whether a word names mlir-opt or a program like it.
bool command_line_is_opt(const char *word);

/// If `words[*index]` is the flag `name` with one dash or two, gives its value, which may be the
/// next word, and moves `index` to the last word used.
const char *command_line_take_value(const char *const *words, guint *index, const char *name);

/// The command with plain dashes, quotes and spaces, and without prompts, RUN markers, continuation
/// marks and comments. Text in plain quotes stays as it is.
char *pasted_clean(const char *text);

#endif
