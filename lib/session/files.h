// The files that a session has read and written: which of them may be replaced, and which have
// changed on disk since it copied them.
#ifndef MLIRSH_SESSION_FILES_H
#define MLIRSH_SESSION_FILES_H

#include "lib/session/session.h"
#include "lib/support/file.h"

GHashTable *session_files_new(void);

/// Like file_read. It notes the file as an input, and gives its `stamp` if that is not null.
GBytes *session_read_file(Session *session, const char *path, char **stamp, GError **error);
void session_note_input(Session *session, const char *path);

/// Fails if writing `path` would replace an input, unless `force` allows that. A file that the
/// session wrote before it read it is its own. In the sandbox no other may be replaced at all.
bool session_check_output(Session *session, const char *path, bool force, GError **error);
/// Fails if MLIR's dumps into `folder` could replace an input.
bool session_check_dump_folder(Session *session, const char *folder, GError **error);
/// Like file_write, if session_check_output allows it.
bool session_write_file(Session *session, const char *path, Span contents, bool force,
                        GError **error);
/// The same for a draft of that file.
bool session_finish_draft(Session *session, const char *path, FileDraft *draft, bool force,
                          GError **error);

bool session_append_to_file(Session *session, const char *path, Span more, GError **error);

/// The paths that it or its steps have read, and the tool's.
GPtrArray *session_input_paths(Session *session);

/// Whether the file that a source was loaded from still holds the same.
bool session_file_is_as_loaded(Session *session, const Source *source);
/// Whether the file is as the session last read or wrote it.
bool session_file_is_as_last_seen(Session *session, const char *path);

/// Call it before each command. It drops the results of steps whose files have changed. With `warn`
/// it warns, once for each change, of the copied files that have.
void session_notice_changes(Session *session, bool warn);

#endif
