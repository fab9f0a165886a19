// The session in forms that other people and programs can use. Each appends to `out`.
#ifndef MLIRSH_EXPORT_EXPORT_H
#define MLIRSH_EXPORT_EXPORT_H

#include "lib/session/session.h"

/// An mlirsh script that holds the module, the settings, the definitions, the pipeline and the
/// marks.
bool export_script(Session *session, GString *out, GError **error);

/// A shell command that gives what `run` does.
bool export_command(Session *session, GString *out, GError **error);

/// A lit test whose CHECK lines match the result.
bool export_test(Session *session, GString *out, GError **error);

/// A file for mlir-opt --run-reproducer.
bool export_reproducer(Session *session, GString *out, GError **error);

/// One page with the steps, their times, the op counts, the diffs and the rewrites.
bool export_html(Session *session, GString *out, GError **error);

// What those share.

/// The source as text: as it was loaded, unless that was bytecode.
GBytes *export_source_text(Session *session, GError **error);

/// A word to end a here-document with, which is nowhere in its text.
char *export_end_marker(Span text);

/// The `define` command for a pass of the user's, with a script's text as a here-document. With
/// `with_path` it names the script's file too. Null if it cannot be written.
char *export_definition(const PassEntry *entry, bool with_path, GError **error);

/// Appends the `load` command for a source, with its newline.
typedef bool (*LoadWriter)(const Source *source, GString *out, void *data, GError **error);
/// Appends the commands that bring the session back. Without `write_load` they need no other file.
/// With it they stay tied to the session's files, and RUN lines are read anew.
bool export_append_session(Session *session, LoadWriter write_load, void *data, GString *out,
                           GError **error);
/// Appends `<<END`, the text and END.
void export_append_here_document(GString *out, Span text);
/// The flags that started this shell with its plugins or tool, quoted, each followed by a space.
char *export_host_flags(const char *const *more);

/// The commands that run the pipeline, each on the output of the one before. The first reads
/// `input`. `opt` names mlir-opt. With `one_line`, scripts are named by their files.
GPtrArray *export_programs(Session *session, const char *opt, const char *input, bool one_line,
                           GError **error);

#endif
