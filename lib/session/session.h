// A session: the present plan, its history and marks, the settings, and the engine.
#ifndef MLIRSH_SESSION_SESSION_H
#define MLIRSH_SESSION_SESSION_H

#include "lib/engine/engine.h"

enum { UNDO_LIMIT = 1000 };

typedef struct {
  Settings settings;
  json_t *source_settings; ///< The settings of the source that are in force, or null.
  json_t *user_settings;   ///< The values that those took the place of.
  Engine *engine;
  Plan *plan;
  GQueue undo; ///< Earlier plans, the newest at the head.
  GQueue redo;
  GTree *marks;         ///< Plans by name.
  json_t *debug_frames; ///< An array of arrays of topics.
  json_t *ir_printing;  ///< The words of `ir-printing` as an object; null when it is off.
  // These are about one module or pipeline, and are dropped when the present plan is another.
  Plan *failed_plan; ///< Where a pass last failed, and how; or null.
  GError *failure;
  Plan *failed_from;      ///< The present plan at that time. It differs after a failed `apply`.
  CheckOrder *last_check; ///< What the last `check` was told, or null.

  Plan *rejected_base; ///< What the last `edit` started from, if it was rejected; or null.
  GBytes *rejected_text;
  GHashTable *files;            ///< What it has read and written; see files.c.
  const GBytes *program_passes; ///< Those that the catalogue has in place of the host's, or null.
  CatalogScope program_scope;
  char *host_stamp;      ///< Of the plugins that the catalogue describes.
  GPtrArray *held_plans; ///< Those of the places inside steps, until the command ends.
  GPtrArray *rewrites;   ///< The latest lists; see rewrites.c.
  GPtrArray *warnings;   ///< For the caller to show and clear.
} Session;

/// The session must stay where it is.
void session_init(Session *session, EngineObserver observer);
void session_clear(Session *session);

void session_warn(Session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);

/// Puts the settings of a source, which may be null, in force in place of the last source's. One
/// that the user has changed meanwhile stays. Changing the present plan does this too.
void session_use_settings_of(Session *session, const Source *source);

/// Makes `plan` the present one, as a change that `undo` takes back.
void session_commit(Session *session, const Plan *plan);

/// Gives a name a new meaning, in the present plan and in those that `undo` and `redo` lead to.
/// Marks keep the old one.
void session_set_definition(Session *session, const PassEntry *definition);
/// Forgets what `undo` and `redo` lead to.
void session_forget_history(Session *session);
/// The settings as they are while `source`, which may be null, is loaded.
Settings session_settings_for(const Session *session, const Source *source);
bool session_undo(Session *session, GError **error);
bool session_redo(Session *session, GError **error);

bool session_mark(Session *session, const char *name, GError **error);
const Plan *session_find_mark(const Session *session, const char *name, GError **error);

/// The names of the marks in order, borrowed.
GPtrArray *session_mark_names(const Session *session);

/// If a step of `plan` is to blame for `error`, remembers that for `print failed` and `reduce`.
void session_note_failure(Session *session, const Plan *plan, const GError *error);

/// The print style that the settings ask for.
PrintStyle session_style(const Session *session, bool may_elide, bool on_terminal);

/// What `ir-printing` asks for. It borrows from the session.
IrPrinting session_ir_printing(const Session *session);
/// The arguments of `ir-printing` that give the present state.
char *session_ir_printing_words(const Session *session);

/// Reads the plugins' or tool's passes anew if their files changed, and then forgets every result.
bool session_refresh_host(Session *session, GError **error);

#endif
