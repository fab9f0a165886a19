// The saved prompt sessions: one folder each under the user's state folder, with a script and the
// modules that are too large to stand in it. A shell holds a lock on the folder that it saves to.
#ifndef MLIRSH_EXPORT_STORE_H
#define MLIRSH_EXPORT_STORE_H

#include "lib/support/base.h"

#define STORE_SCRIPT "session.mlirsh"

typedef struct {
  char *path;
  int lock; ///< Negative if another shell holds it.
} StoreEntry;

/// A new, locked entry for the working folder. Old entries make room for it.
StoreEntry *store_entry_new(GError **error);
/// The working folder's newest entry. One that no shell holds is preferred, and is locked.
StoreEntry *store_entry_find(GError **error);
/// Whether a file lies in the store, where it may be removed to make room.
bool store_holds(const char *path);
/// Writes a file of the entry in one step, for the user alone.
bool store_entry_write(const StoreEntry *entry, const char *name, const char *data, size_t length,
                       GError **error);
/// Removes the files of the entry but for the script and those whose names are in `kept`.
void store_entry_sweep(const StoreEntry *entry, GHashTable *kept);
void store_entry_free(StoreEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreEntry, store_entry_free)

#endif
