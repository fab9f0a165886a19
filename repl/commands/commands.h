// The lists of commands, one a file, and what their handlers share.
#ifndef MLIRSH_REPL_COMMANDS_H
#define MLIRSH_REPL_COMMANDS_H

#include "repl/dispatch/command.h"

/// In the order of `help`, for command_install.
extern const CommandFamily command_families[];

extern const Command load_commands[];
extern const Command record_commands[];
extern const Command list_commands[];
extern const Command write_commands[];
extern const Command step_commands[];
extern const Command history_commands[];
extern const Command run_commands[];
extern const Command setting_commands[];
extern const Command diff_commands[];
extern const Command query_commands[];
extern const Command filecheck_commands[];
extern const Command rewrite_commands[];
extern const Command browse_commands[];
extern const Command edit_commands[];
extern const Command export_commands[];
extern const Command search_commands[];
extern const Command execute_commands[];
extern const Command fuzz_commands[];
extern const Command sweep_commands[];
extern const Command define_commands[];
extern const Command gdb_commands[];
extern const Command help_commands[];
extern const Command shell_commands[];
extern const Command watch_commands[];

/// Makes `plan`, whose reference it takes, the present one, if it has no more steps than the limit.
bool commit_plan(Shell *shell, Plan *plan, GError **error);

/// The glob for a PARAM_OP: a dialect's name stands for all its ops.
char *op_glob(const char *pattern);

/// The op that starts on a line; see place_parse_line.
OpInfo *op_at_line(Session *session, Place place, const char *line, GError **error);

/// Says at the prompt what the session now holds.
void confirm_plan(const Shell *shell, const char *verb);

#define FUNCTION_PARAM                                                                             \
  {.key = "function",                                                                              \
   .kind = PARAM_SYMBOL,                                                                           \
   .label = "@FUNCTION",                                                                           \
   .help = "The function; @main, @entry or the only one by default",                               \
   .optional = true}
#define LITERALS_PARAM                                                                             \
  {.key = "arguments",                                                                             \
   .kind = PARAM_LITERAL,                                                                          \
   .label = "ARG",                                                                                 \
   .help = "An MLIR literal, such as 3 or dense<1.0>",                                             \
   .optional = true,                                                                               \
   .repeated = true}
#define LEVEL_PARAM                                                                                \
  {.key = "level",                                                                                 \
   .kind = PARAM_CHOICE,                                                                           \
   .label = "0..3",                                                                                \
   .help = "LLVM's optimisation level",                                                            \
   .flag = "-O",                                                                                   \
   .words = STRINGS("0", "1", "2", "3")}

#define OUTPUT_FILE_PARAM                                                                          \
  {.key = "file",                                                                                  \
   .kind = PARAM_FILE,                                                                             \
   .label = "FILE",                                                                                \
   .help = "Where to write; - is standard output"}
#define FORCE_PARAM                                                                                \
  {.key = "force",                                                                                 \
   .kind = PARAM_FLAG,                                                                             \
   .help = "Allow replacing a file that the session has read",                                     \
   .flag = "--force"}
/// Writes the file that those two arguments name, or standard output for "-". Where only one part
/// of that file is loaded, contents that are `is_ir` replace that part, and others are refused.
bool write_output_file(Shell *shell, const json_t *arguments, Span contents, bool is_ir,
                       GError **error);

/// Shows how the steps up to two places differ. If the IR does too, the places become where it
/// starts to.
bool diff_steps(Session *session, Place places[2], bool *differs, GError **error);
/// `command` is for /bin/sh.
bool record_program(Shell *shell, const char *command, GError **error);

#endif
