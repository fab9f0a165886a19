// Saving a prompt session after each change.
#ifndef MLIRSH_RESUME_JOURNAL_H
#define MLIRSH_RESUME_JOURNAL_H

#include "lib/resume/saved.h"
#include "lib/session/session.h"

typedef struct Journal Journal;

/// What the session holds now, such as the rc file's definitions, is not worth saving by itself.
Journal *journal_new(Session *session);
/// It first finishes any copy that is being written.
void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)

/// Goes on from a session that has just been resumed. Its entry is taken over only if all of it
/// came back and no other shell holds it. Otherwise it stays as it is, and the first change starts
/// another.
void journal_continue(Journal *journal, SavedSession *saved);
/// Saves the session if it has changed. If it cannot, it warns once.
void journal_save(Journal *journal);
/// Whether there is something to resume.
bool journal_has_saved(const Journal *journal);

#endif
