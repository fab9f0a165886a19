// Splits a line into commands and words as lit's own shell does. Nothing is expanded or executed.
#ifndef MLIRSH_PIPELINE_SHELL_LINE_H
#define MLIRSH_PIPELINE_SHELL_LINE_H

#include "lib/support/base.h"

/// What stands before a command.
typedef enum { JOINT_THEN, JOINT_PIPE, JOINT_AND, JOINT_OR } ShellJoint;

typedef struct {
  ShellJoint joint;
  GPtrArray *words;     ///< Null-terminated, without their quotes.
  GPtrArray *expanding; ///< Those of `words` in which sh would expand a `$` or a backtick.
  char *input;          ///< The files of `<`, `>` and `2>`, or null.
  char *output;
  char *errors;
  bool appends;       ///< `output` came with `>>`.
  bool merges_errors; ///< Standard error goes where standard output does.
  char *unusual;      ///< An operator that the fields above cannot express, or null.
} ShellCommand;

/// The ShellCommands of a line. It fails only on a quote that is never closed.
GPtrArray *shell_line_parse(const char *text, GError **error);

const char *shell_joint_text(ShellJoint joint);

#endif
