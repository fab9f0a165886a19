// The command table, and running one command.
#ifndef MLIRSH_REPL_DISPATCH_COMMAND_H
#define MLIRSH_REPL_DISPATCH_COMMAND_H

#include "lib/command/syntax.h"
#include "lib/resume/journal.h"
#include "lib/session/place.h"
#include "lib/support/json.h"
#include "repl/view/output.h"

typedef struct {
  Session session;
  bool keep_going;
  bool quitting;
  bool at_last_command; ///< It is known that none will follow.
  bool stdin_is_script; ///< So programs that the shell starts must not read it.
  int depth;            ///< Of `source`.
  bool too_deep;        ///< Every script under way is given up.
  Journal *journal;     ///< Where a prompt session is saved, or null.
  Plan *subject;        ///< The plan that a failure is about, if that is not the present one.
  Place place;          ///< What the command's PARAM_STEP names, which may be inside a step.
} Shell;

/// What the dispatcher checks before a command runs.
enum {
  NEEDS_MODULE = 1 << 0,

  RUNS_PROGRAMS = 1 << 1, ///< It starts a program or executes IR, which the sandbox forbids.
  NEEDS_USER = 1 << 2,    ///< It is no MCP tool.
  READS_ANEW = 1 << 3,    ///< It reads files again, so it needs no warning that they have changed.
  CHANGES_NOTHING = 1 << 4, ///< It leaves the session and all files as they are.
};

/// `arguments` are as syntax_bind gives them, but with steps and numbers as integers, `~` expanded
/// in files, and no `@` before a symbol.
typedef bool (*Handler)(Shell *shell, json_t *arguments, GError **error);

typedef struct {
  CommandSyntax syntax;
  unsigned traits;
  Handler run;
  unsigned abilities; ///< What it needs of the back end; see Ability.
} Command;

typedef struct {
  const char *title;
  const Command *const *lists; ///< Each list ends with a command that has no name.
} CommandFamily;

/// Call it before the rest. The families end with one that has no title.
void command_install(const CommandFamily *families);

const CommandFamily *command_installed_families(void);

/// Every Command, in order. A Command starts with its syntax, so completion reads them as that.
const GPtrArray *command_syntaxes(void);

const Command *command_find(Span name);

/// "; did you mean ...?" for a name that is no command.
char *command_did_you_mean(const char *name);

/// Fails unless the session has what these traits and abilities ask for.
bool command_check_needs(const Shell *shell, const char *name, unsigned traits, unsigned abilities,
                         GError **error);

/// Checks the command's needs and arguments, and runs it.
bool command_run(Shell *shell, const Command *command, json_t *arguments, GError **error);

/// Shows the warnings that the session has gathered, and clears them.
void command_show_warnings(Session *session);

/// Runs a typed line. `body` is the text of its here-document, or null.
bool command_run_line(Shell *shell, const char *line, const char *body, GError **error);

/// Fails if the sandbox is on and `path` leads out of the working folder.
bool command_check_path(const char *path, GError **error);

/// Fails if the sandbox is on.
bool command_check_trusted(const char *what, GError **error);

/// Declarations that many commands share.
#define STEP_PARAM                                                                                 \
  {.key = "step",                                                                                  \
   .kind = PARAM_STEP,                                                                             \
   .label = "N",                                                                                   \
   .help = "The step, or N.K inside it; 0 is the source, and the last is the default",             \
   .optional = true}
#define PIPELINE_PARAM                                                                             \
  {.key = "pipeline",                                                                              \
   .kind = PARAM_PIPELINE,                                                                         \
   .label = "PIPELINE",                                                                            \
   .help = "A textual pipeline, mlir-opt's flags, or a whole mlir-opt command"}

/// If a step of `plan` is to blame, remembers the failure and adds to its message.
void advise_on_failure(Shell *shell, const Plan *plan, GError **error);

bool run_in_foreground(const Shell *shell, const char *const *argv, const char *what,
                       GError **error);
/// `command` is for /bin/sh.
bool pipe_into(const Shell *shell, const char *command, Span input, GError **error);

#endif
