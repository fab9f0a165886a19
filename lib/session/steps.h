// Turning what a user typed into checked steps, and what else the session knows about steps.
#ifndef MLIRSH_SESSION_STEPS_H
#define MLIRSH_SESSION_STEPS_H

#include "lib/session/session.h"

/// Whether an anchor from a dialect that the shell does not have may still be right.
bool session_accepts_any_dialect(const Session *session);

/// Reads a textual pipeline or mlir-opt's flags. Flags that are ignored become warnings.
GPtrArray *session_read_steps(Session *session, const char *text, const char *anchor,
                              GError **error);
/// The same for the present plan, to which `*plan` is a reference. It is replaced if the text has
/// flags that only the --opt tool knows, since those go with the source.
GPtrArray *session_read_addition(Session *session, const char *text, Plan **plan, GError **error);

/// Has MLIR build the steps, in a job, which checks what only it can: the values of options.
bool session_check_steps(Session *session, const char *anchor, const GPtrArray *steps,
                         GError **error);

/// MLIR's own dump of a pass manager with these steps.
GBytes *session_dump_steps(Session *session, const char *anchor, const GPtrArray *steps,
                           GError **error);

/// The options of a pass as MLIR prints them when none is given. Null if it cannot.
char *session_default_options(Session *session, const char *pass);

/// The passes that a pipeline step stands for, with only the options that are not defaults.
GPtrArray *session_expand_step(Session *session, const Plan *plan, int number, GError **error);

/// Warns, once each, of the steps that match no op in the IR known to be before them.
void session_warn_of_idle_steps(Session *session, const Plan *plan);

/// The text that `add` needs to add this step: the root is spelt out if the nesting starts like it.
char *step_text_to_add(const Step *step, const char *anchor);

#endif
