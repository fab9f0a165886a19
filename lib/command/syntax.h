// How a command is declared, and how a line is matched against that. Dispatch, help, completion,
// the man page and the MCP tool list all read the same record.
#ifndef MLIRSH_COMMAND_SYNTAX_H
#define MLIRSH_COMMAND_SYNTAX_H

#include "lib/support/text.h"

typedef enum {
  PARAM_WORD,
  PARAM_CHOICE, ///< One of `words`.
  PARAM_FLAG,   ///< Present or not.
  PARAM_NUMBER,
  PARAM_STEP,     ///< 0 to the last, or one of `words`; the last if left out.
  PARAM_OLD_STEP, ///< 1 to the last; the last if left out.
  PARAM_NEW_STEP, ///< 1 to one past the last.
  PARAM_LINE,     ///< A number, or FILE:LINE.
  PARAM_PLACE,    ///< A step or a mark.
  PARAM_MARK,
  PARAM_FILE,
  PARAM_SYMBOL, ///< Known by its `@`, wherever it stands.
  PARAM_SETTING,
  PARAM_SETTING_VALUE,
  PARAM_TOPIC,
  PARAM_OP, ///< An op name, a dialect or a glob.
  PARAM_DIALECT,
  PARAM_ANCHOR,
  PARAM_PASS,
  PARAM_SUBJECT, ///< A command or a pass.
  PARAM_LITERAL, ///< MLIR text, which brackets hold together; or the name of a .npy file.
  PARAM_HEREDOC, ///< The lines after `<<END`; it is no word of the line.
  // These take the rest of the line as it is.
  PARAM_PIPELINE,
  PARAM_OPTION,
  PARAM_SHELL,
} ParamKind;

typedef struct {
  const char *key; ///< Its name among the bound arguments, and in MCP.
  ParamKind kind;
  const char *label; ///< Its name in the usage line.
  const char *help;
  const char *flag; ///< As in "--lines", if it is given by name.
  const char *const *words;
  bool optional; ///< For a flag with a value: the value may be left out, and is then 1.
  bool repeated;
} Param;

enum { PARAM_LIMIT = 7 };

typedef struct {
  const char *name;
  const char *summary;
  const char *details; ///< May be null.
  const char *example;
  Param params[PARAM_LIMIT + 1]; ///< Ends with one that has no key.
} CommandSyntax;

/// Reads a command's arguments one at a time.
typedef struct {
  const CommandSyntax *syntax;
  const char *at;
  const Param *positional; ///< The next one to fill.
  const Param *listing;    ///< A repeated flag, which takes the words up to the next flag.
  const Param *awaited;    ///< A flag whose value comes next.
} ArgumentReader;

typedef struct {
  const Param *param; ///< Null if the word fits none.
  Span raw;           ///< As typed.
  char *value;        ///< Unquoted; null for a flag's own name.
  bool unclosed;      ///< A quote is still open at its end.
} Argument;

void argument_clear(Argument *argument);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Argument, argument_clear)

/// The name of the command that starts a line. `!` needs no space after it.
Span syntax_command_name(const char *line);

/// Starts after the command's name.
ArgumentReader syntax_reader(const CommandSyntax *syntax, const char *line);

/// Replaces `argument` by the next one; false at the end of the line.
bool syntax_next(ArgumentReader *reader, Argument *argument);

/// The arguments by key: true for a flag, an array for a repeated one, else a string.
json_t *syntax_bind(const CommandSyntax *syntax, const char *line, GError **error);

const Param *syntax_param_of_kind(const CommandSyntax *syntax, ParamKind kind);

static inline bool param_is_required(const Param *param) {
  return !param->optional && !param->flag && param->kind != PARAM_HEREDOC;
}

char *syntax_usage(const CommandSyntax *syntax);

#endif
