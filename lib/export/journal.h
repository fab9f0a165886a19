// Saving a prompt session after each change, as a script that `mlirsh --resume` runs.
#ifndef MLIRSH_EXPORT_JOURNAL_H
#define MLIRSH_EXPORT_JOURNAL_H

#include "lib/export/store.h"
#include "lib/session/session.h"

typedef struct Journal Journal;

/// What the session holds now, such as the rc file's definitions, is not worth saving by itself.
Journal *journal_new(Session *session);
void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)
/// Saves into this entry, which it takes, from now on.
void journal_adopt(Journal *journal, StoreEntry *entry);
/// Saves the session if it has changed. If it cannot, it warns once.
void journal_save(Journal *journal);
/// Whether there is something to resume.
bool journal_has_saved(const Journal *journal);

/// The flags for plugins or a tool that a saved session was started with.
GStrv journal_saved_flags(const StoreEntry *entry);
/// Warns of each file that a saved session loads by name and that has changed since.
void journal_check_files(const StoreEntry *entry, Session *session);

#endif
