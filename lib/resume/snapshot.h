// A session as data. Bringing it back runs no command and asks MLIR nothing, so whatever state the
// commands can reach comes back as it was. docs/files.md has the format.
#ifndef MLIRSH_RESUME_SNAPSHOT_H
#define MLIRSH_RESUME_SNAPSHOT_H

#include "lib/session/session.h"

enum { SNAPSHOT_FORMAT = 3 };

/// Gives the name, borrowed, under which a text is kept. `file_of` is the source whose whole file
/// it is, or null.
typedef const char *(*TextNamer)(GBytes *text, const Source *file_of, void *data);
json_t *snapshot_take(Session *session, TextNamer name_text, void *data);

/// Gives the text of that name, or null. `original` is a file that may still hold it, or null.
typedef GBytes *(*TextFinder)(const char *name, const char *original, void *data);
/// Brings back all that it can, and warns of the rest. True if nothing is missing.
bool snapshot_restore(Session *session, json_t *snapshot, TextFinder find_text, void *data);

/// Paths and commands need not be UTF-8, so a snapshot holds its strings with C's escapes. Null
/// stays null.
json_t *snapshot_escape(const char *text);
char *snapshot_unescape(const json_t *text);
json_t *snapshot_escape_all(const char *const *texts);
GStrv snapshot_unescape_all(const json_t *texts);

#endif
