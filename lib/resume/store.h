// The saved prompt sessions: one folder each under the user's state folder, with a snapshot and the
// texts of its modules. A shell holds a lock on the folder that it saves to.
#ifndef MLIRSH_RESUME_STORE_H
#define MLIRSH_RESUME_STORE_H

#include "lib/support/text.h"

#define STORE_SNAPSHOT "session.json"
#define STORE_SCRIPT "session.mlirsh" ///< What format 2 has in its place.
/// How the name of a text starts. A copy is of a large file of the user's, and goes first when
/// the store is full.
#define STORE_TEXT "text-"
#define STORE_COPY "file-"

typedef struct {
  char *path;
  int lock;       ///< Negative if another shell holds it.
  GSList *writes; ///< Those of store_entry_write_later.
} StoreEntry;

/// A new, locked entry for the working folder. Old entries make room for it.
StoreEntry *store_entry_new(GError **error);
/// The entry in `folder`, or if that is null the working folder's newest. One that no shell holds
/// is preferred, and is locked.
StoreEntry *store_entry_find(const char *folder, GError **error);

/// Whether the entry has the text of this name. If another entry has it, they now share it.
bool store_entry_obtain(const StoreEntry *entry, const char *name);
/// Writes a file of the entry in one step, for the user alone.
bool store_entry_write(const StoreEntry *entry, const char *name, Span contents, GError **error);
/// The same on a thread, which store_entry_free waits for. If it fails, the file does not appear.
void store_entry_write_later(StoreEntry *entry, const char *name, GBytes *contents);
/// Removes the texts whose names are not in `kept`.
void store_entry_sweep(StoreEntry *entry, GHashTable *kept);

void store_entry_free(StoreEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreEntry, store_entry_free)

#endif
