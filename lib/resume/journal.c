#include "lib/resume/journal.h"

#include "lib/resume/snapshot.h"
#include "lib/session/files.h"
#include "lib/support/json.h"

/// A larger text is written while the user goes on, as long as its own file holds it too.
enum { WORTH_WAITING_FOR = 4 << 20 };

/// A module's text, which is a file of the entry.
typedef struct {
  GBytes *bytes;
  char *name;
  const Source *file_of; // Null unless it is the large file of this source. Set at each save.
  bool is_wanted;        // By the latest snapshot.
  bool is_started;
  bool is_kept;
} Text;

struct Journal {
  Session *session;
  StoreEntry *entry;    // Null until there is work to save.
  json_t *saved;        // The snapshot that is there, or null.
  json_t *resumed;      // What came back of an entry that is left as it is, or null.
  char *fuller_session; // The entry of which this session got only a part, or null.
  GHashTable *texts;    // By their GBytes.
  Settings first_settings;
  Definitions *first_definitions;
  bool has_warned;
};

static void text_free(Text *text) {
  g_bytes_unref(text->bytes);
  g_free(text->name);
  g_free(text);
}

Journal *journal_new(Session *session) {
  Journal *journal = g_new(Journal, 1);
  *journal = (Journal){.session = session,
                       .texts = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)text_free),
                       .first_settings = session->settings,
                       .first_definitions = g_ptr_array_ref(session->plan->definitions)};
  return journal;
}

void journal_free(Journal *journal) {
  g_clear_pointer(&journal->entry, store_entry_free);
  json_decref(journal->saved);
  json_decref(journal->resumed);
  g_free(journal->fuller_session);
  g_hash_table_unref(journal->texts);
  g_ptr_array_unref(journal->first_definitions);
  g_free(journal);
}

bool journal_has_saved(const Journal *journal) {
  return journal->saved;
}

static const char *name_text(GBytes *bytes, const Source *file_of, void *journal) {
  GHashTable *texts = ((Journal *)journal)->texts;
  Text *text = g_hash_table_lookup(texts, bytes);
  bool is_copy = file_of && file_of->path && !file_of->is_from_pipe &&
                 g_bytes_get_size(bytes) > WORTH_WAITING_FOR;
  if (!text) {
    g_autofree char *digest = span_digest(span_of_bytes(bytes));
    text = g_new(Text, 1);
    *text = (Text){.bytes = g_bytes_ref(bytes),
                   .name = g_strconcat(is_copy ? STORE_COPY : STORE_TEXT, digest, NULL)};
    g_hash_table_insert(texts, bytes, text);
  }
  if (is_copy || !text->is_wanted)
    text->file_of = is_copy ? file_of : NULL;
  text->is_wanted = true;
  return text->name;
}

static gboolean drop_if_unwanted(gpointer bytes G_GNUC_UNUSED, gpointer text,
                                 gpointer unused G_GNUC_UNUSED) {
  bool was_wanted = ((Text *)text)->is_wanted;
  ((Text *)text)->is_wanted = false;
  return !was_wanted;
}

static json_t *take_snapshot(Journal *journal) {
  json_t *snapshot = snapshot_take(journal->session, name_text, journal);
  g_hash_table_foreach_remove(journal->texts, drop_if_unwanted, NULL);
  g_auto(GStrv) flags = host_command_line();
  json_object_set_new(snapshot, SAVED_FLAGS, snapshot_escape_all((const char *const *)flags));
  json_object_set_new(snapshot, SAVED_FULLER_SESSION, snapshot_escape(journal->fuller_session));
  return snapshot;
}

/// A snapshot without what mere questions leave behind.
static json_t *take_work(Journal *journal) {
  json_t *snapshot = take_snapshot(journal);
  EACH_STRING (key, STRINGS("files", "failure", "check"))
    json_object_del(snapshot, key);
  return snapshot;
}

void journal_continue(Journal *journal, SavedSession *saved) {
  journal->fuller_session =
      saved->is_whole ? snapshot_unescape(json_object_get(saved->snapshot, SAVED_FULLER_SESSION))
                      : g_strdup(saved->entry->path);
  if (saved->is_whole && saved->snapshot && saved->entry->lock >= 0)
    journal->entry = g_steal_pointer(&saved->entry);
  else
    journal->resumed = take_work(journal);
}

/// Merely opening a file or a session is no work, and must not hide an earlier session.
static bool has_work(Journal *journal) {
  if (journal->resumed) {
    g_autoptr(json_t) now = take_work(journal);
    return !json_equal(now, journal->resumed);
  }
  const Session *session = journal->session;
  const Plan *plan = session->plan;
  Settings own = session_settings_for(session, NULL);
  for (const SettingInfo *info = setting_table; info->name; info++) {
    g_autofree char *now = setting_get(&own, info);
    g_autofree char *first = setting_get(&journal->first_settings, info);
    if (strcmp(now, first) != 0)
      return true;
  }
  return g_tree_nnodes(session->marks) || plan->definitions != journal->first_definitions ||
         session->rejected_base || (plan_length(plan) && source_takes_pipeline(plan->source)) ||
         (plan->source &&
          (!plan->source->path || plan->source->origin || plan->source->is_from_pipe));
}

static bool keep_text(const Journal *journal, Text *text, GError **error) {
  text->is_kept = text->is_kept || store_entry_obtain(journal->entry, text->name);
  if (text->is_kept)
    return true;
  if (!text->file_of || !session_file_is_as_loaded(journal->session, text->file_of))
    return text->is_kept =
               store_entry_write(journal->entry, text->name, span_of_bytes(text->bytes), error);
  if (!text->is_started)
    store_entry_write_later(journal->entry, text->name, text->bytes);
  return text->is_started = true;
}

static bool save(Journal *journal, GError **error) {
  journal->entry = journal->entry ?: store_entry_new(error);
  if (!journal->entry)
    return false;
  g_autoptr(json_t) snapshot = take_snapshot(journal);
  g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GList) texts = g_hash_table_get_values(journal->texts);
  for (GList *link = texts; link; link = link->next) {
    if (!keep_text(journal, link->data, error))
      return false;
    g_hash_table_add(names, ((Text *)link->data)->name);
  }
  if (json_equal(snapshot, journal->saved))
    return true;
  g_autofree char *line = json_to_line(snapshot);
  if (!store_entry_write(journal->entry, STORE_SNAPSHOT, span_of(line), error))
    return false;
  store_entry_sweep(journal->entry, names);
  json_decref(journal->saved);
  journal->saved = g_steal_pointer(&snapshot);
  return true;
}

void journal_save(Journal *journal) {
  g_autoptr(GError) failure = NULL;
  if (!journal->entry && !has_work(journal))
    return;
  bool saved = save(journal, &failure);
  if (!saved && !journal->has_warned)
    session_warn(journal->session, "this session is not being saved: %s", failure->message);
  if (!saved)
    g_clear_pointer(&journal->saved, json_decref);
  journal->has_warned = !saved;
}
