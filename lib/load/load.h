// Loading: files, parts of lit tests, reproducers, logs and typed text.
#ifndef MLIRSH_LOAD_LOAD_H
#define MLIRSH_LOAD_LOAD_H

#include "lib/session/session.h"

/// Splits a trailing `:LINE` or `:LINE:COLUMN` off a path that names no file as it stands.
char *load_split_line(const char *argument, int *line);

bool session_load_file(Session *session, const char *path, SourceChoice choice, GError **error);
/// `file`, if given, is what the text stands for. A name in angle brackets names no file.
bool session_load_text(Session *session, Span text, const char *file, SourceChoice choice,
                       GError **error);

/// A part of a test with the session's steps, or if there are none with those of its RUN line. It
/// is not loaded, but its settings are put in force; see session_use_settings_of.
Plan *load_part_of_test(Session *session, GBytes *file, const char *path, SourceChoice choice,
                        GError **error);

/// Reads the file, plugins and defined scripts again, and keeps the steps. An edit stays too,
/// unless the file has changed.
bool session_reload(Session *session, GError **error);

#endif
