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

/// A bug report in Markdown, of the step that fails or else of what `check` finds.
bool export_issue(Session *session, GString *out, GError **error);

/// One page with the steps, their times, the op counts, the diffs and the rewrites.
bool export_html(Session *session, GString *out, GError **error);

// What those share.

/// The source as text: as it was loaded, unless that was bytecode.
GBytes *export_source_text(Session *session, GError **error);

/// Those of mlirsh, the system and MLIR, to follow "with".
char *export_versions(const Session *session);

/// A word to end a here-document with, which is nowhere in its text.
char *export_end_marker(Span text);

/// The `define` command for a pass of the user's, with a script's text as a here-document. Null if
/// it cannot be written.
char *export_definition(const PassEntry *entry, GError **error);

/// The commands that run the pipeline, each on the output of the one before. The first reads
/// `input`. `opt` names mlir-opt. With `one_line`, scripts are named by their files.
GPtrArray *export_programs(Session *session, const char *opt, const char *input, bool one_line,
                           GError **error);

#endif
