// The user's own passes and pipelines.
#ifndef MLIRSH_SESSION_DEFINE_H
#define MLIRSH_SESSION_DEFINE_H

#include "lib/session/session.h"

bool session_define_pipeline(Session *session, const char *name, const char *pipeline,
                             GError **error);
bool session_define_program(Session *session, const char *name, const char *command,
                            GError **error);

/// A pass of PDL patterns or a transform script. With no `text`, that is read from `path`. With no
/// `path`, `reload` leaves it as it is.
bool session_define_script(Session *session, const char *name, const char *path, const char *text,
                           GError **error);

/// Defines anew each script whose file has changed.
bool session_reload_definitions(Session *session, GError **error);

#endif
