// The session in forms that other people and programs can use. Each appends to `out`.
#ifndef MLIRSH_EXPORT_EXPORT_H
#define MLIRSH_EXPORT_EXPORT_H

#include "lib/session/session.h"

/// An mlirsh script that holds the module, the settings, the definitions and the pipeline.
bool export_script(Session *session, GString *out, GError **error);

/// A shell command that gives what `run` does.
bool export_command(Session *session, GString *out, GError **error);

/// A lit test whose CHECK lines match the result.
bool export_test(Session *session, GString *out, GError **error);

/// A file for mlir-opt --run-reproducer.
bool export_reproducer(Session *session, GString *out, GError **error);

/// One page with the steps, their times, the op counts and the diffs.
bool export_html(Session *session, GString *out, GError **error);

// What those share.

/// The source as text: as it was loaded, unless that was bytecode.
GBytes *export_source_text(Session *session, GError **error);

/// A word to end a here-document with, which is nowhere in its text.
char *export_end_marker(Span text);

/// The `define` command for a pass of the user's. Null if it cannot be written on one line.
char *export_definition(const char *name, GError **error);

/// Appends the programs, joined by pipes, that run the pipeline on `input`. `opt` names mlir-opt.
bool export_append_programs(Session *session, const char *opt, const char *input, GString *out,
                            GError **error);

#endif
