// The files that a session has read and written: which of them may be replaced, and which have
// changed on disk since it copied them.
#ifndef MLIRSH_SESSION_FILES_H
#define MLIRSH_SESSION_FILES_H

#include "lib/session/session.h"
#include "lib/support/file.h"

/// What decides whether a file may be replaced.
typedef struct {
  bool is_input;            ///< A command, a step or the shell's start has read it.
  char *written;            ///< Tells the bytes that the session last left there; or null.
  bool keeps_foreign_bytes; ///< That write only added to the file, or replaced a part of it.
} FileHistory;

GHashTable *session_files_new(void);

typedef void (*FileVisitor)(const char *path, const FileHistory *history, void *data);
void session_each_file(Session *session, FileVisitor visit, void *data);
void session_restore_file(Session *session, const char *path, const FileHistory *history);

/// Like file_read. It notes the file as an input, and gives its `stamp` if that is not null.
GBytes *session_read_file(Session *session, const char *path, char **stamp, GError **error);
void session_note_input(Session *session, const char *path);

/// The one rule for overwriting. A file whose every byte is what the session last wrote may be
/// replaced. Any other input needs `force`, and in the sandbox no other file may be replaced.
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

/// Replaces the text that a file has. It needs no force, and gives the session no claim to the
/// file.
bool session_amend_file(Session *session, const char *path, Span before, Span after,
                        GError **error);

/// Whether the present source is only a part of this file.
bool session_splits_file(const Session *session, const char *path);
/// Puts `ir` in the place of that part.
bool session_write_part(Session *session, Span ir, bool force, GError **error);

/// The inputs that are regular files.
GPtrArray *session_input_paths(Session *session);

/// Whether the file that a source was loaded from still holds the same.
bool session_file_is_as_loaded(Session *session, const Source *source);

/// Call it before each command. It drops the results of steps whose files have changed. With `warn`
/// it warns, once for each change, of the copied files that have.
void session_notice_changes(Session *session, bool warn);

#endif
