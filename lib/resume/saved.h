// A saved session on its way back.
#ifndef MLIRSH_RESUME_SAVED_H
#define MLIRSH_RESUME_SAVED_H

#include "lib/resume/store.h"
#include "lib/session/session.h"

/// What a saved snapshot has besides the session.
#define SAVED_FLAGS "flags"
#define SAVED_FULLER_SESSION "fuller-session"

typedef struct {
  StoreEntry *entry;
  json_t *snapshot; ///< Null for format 2,
  char *script;     ///< which is the script at this path, for the caller to run.
  GStrv flags;      ///< Those for plugins or a tool that it was started with.
  GPtrArray
      *missing;  ///< A sentence for each piece that is known to be missing before it is restored.
  bool is_whole; ///< Once it is restored.
} SavedSession;

/// The session in `folder`, or if that is null the newest of the working folder.
SavedSession *saved_session_open(const char *folder, GError **error);
void saved_session_free(SavedSession *saved);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SavedSession, saved_session_free)

/// Takes out of the host each file that is gone, since one would keep all else from working.
void saved_session_drop_missing(SavedSession *saved, HostConfig *host);

/// Brings back the snapshot, or readies the session for the script. It warns of what is missing.
void saved_session_restore(SavedSession *saved, Session *session);

#endif
