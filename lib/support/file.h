// Reading and writing whole files, on disk and in memory.
#ifndef MLIRSH_SUPPORT_FILE_H
#define MLIRSH_SUPPORT_FILE_H

#include "lib/support/text.h"

/// The most that is read from one file.
size_t file_size_limit(void);

/// A file's bytes, followed by an uncounted NUL and without a UTF-8 byte-order mark. The path "-"
/// is standard input. UTF-16 is refused by name.
GBytes *file_read(const char *path, GError **error);

/// From now on file_read adds each path, escaped as a URI is, to this object. Null stops that.
void file_note_reads_in(json_t *paths);
/// Adds a record of file_trace, which it takes, to that object.
void file_note_reads(json_t *record);

/// Refuses text that starts as UTF-16 does, and moves past a UTF-8 byte-order mark.
bool file_check_encoding(const char *name, Span *text, GError **error);

/// Gives a file new contents, and keeps all else about it: its links, owner, mode and attributes.
/// Where that allows it, the file is replaced in one step.
bool file_write(const char *path, Span contents, GError **error);
bool file_append(const char *path, Span contents, GError **error);

/// A new file that is to take the place of another, or a name that is free, in one step.
typedef struct {
  int fd;
  char *name; ///< Null once it is finished.
  char *target;
} FileDraft;

/// Null if that cannot be done without changing more than the contents, or cannot be done at all.
FileDraft *file_draft_new(const char *path);
/// With `durably`, it waits for the disk first, so that a crash of the machine leaves one or the
/// other.
bool file_draft_finish(FileDraft *draft, bool durably, GError **error);
/// Removes it unless it is finished.
void file_draft_free(FileDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileDraft, file_draft_free)

/// Writes everything; false, with errno set, if that fails.
bool file_write_fd(int fd, Span contents);

/// The same for the rest of a regular file. Ctrl-C ends it.
bool file_copy(int from, int to);

/// A file with no name, which vanishes with its last descriptor; -1 on failure.
int file_in_memory(Span contents, GError **error);

enum { FILE_WORTH_HOLDING = 4 << 20 };
/// As file_map, for a file in memory that will not change. If it is large, file_in_memory gives
/// that very file for those bytes, and no copy.
GBytes *file_hold(int fd);
/// As file_read, for bytes that other programs are to read.
GBytes *file_read_to_hold(const char *path, GError **error);

/// Everything in an open regular file, without copying it.
GBytes *file_map(int fd);

/// Changes whenever the file does. Empty if there is no such file.
char *file_stamp(const char *path);

bool file_same(const char *a, const char *b);
/// Whether a descriptor is open on this file.
bool file_is_open_as(const char *path, int fd);

/// Replaces a leading `~` or `~user` by that home folder.
char *file_expand_home(const char *path);

/// The path of one of mlirsh's own files in the user's XDG state, configuration or cache folder.
char *file_in_state_folder(const char *name);
char *file_in_config_folder(const char *name);
char *file_in_cache_folder(const char *name);

void file_close(int *fd);

/// Closes a descriptor at the end of its scope.
#define AUTO_CLOSE __attribute__((cleanup(file_close)))

#endif
