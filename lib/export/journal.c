#include "lib/export/journal.h"

#include "lib/export/export.h"
#include "lib/session/files.h"
#include "lib/support/file.h"
#include "lib/support/program.h"

#define HEADING "# A saved mlirsh session, format 2. `mlirsh --resume` runs it.\n"
#define FLAGS_NOTE "# Flags: "
/// Followed by the stamp and the quoted path of a file that the script loads by name.
#define FILE_NOTE "# Unchanged file: "

/// A larger text is not written again with each change.
enum { IN_PLACE_LIMIT = 256 << 10 };

struct Journal {
  Session *session;
  StoreEntry *entry; // Null until there is work to save.
  GString *script;   // As it was last saved.
  Settings first_settings;
  Definitions *first_definitions;
  bool has_warned;
};

/// One writing of the script.
typedef struct {
  Journal *journal;
  GString *notes;
  GHashTable *copies; // The names of the entry's files that it loads.
} Draft;

Journal *journal_new(Session *session) {
  Journal *journal = g_new(Journal, 1);
  *journal = (Journal){session, NULL, g_string_new(NULL), session->settings,
                       g_ptr_array_ref(session->plan->definitions)};
  return journal;
}

void journal_free(Journal *journal) {
  g_clear_pointer(&journal->entry, store_entry_free);
  g_string_free(journal->script, true);
  g_ptr_array_unref(journal->first_definitions);
  g_free(journal);
}

void journal_adopt(Journal *journal, StoreEntry *entry) {
  journal->entry = entry;
}

bool journal_has_saved(const Journal *journal) {
  return journal->script->len;
}

/// Merely opening a file is no work, and must not hide an earlier session that has some.
static bool has_work(const Journal *journal) {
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
         (plan_length(plan) && plan_can(plan, CAN_RUN_PASSES)) ||
         (plan->source && (!plan->source->path || plan->source->origin));
}

static bool fits_in_place(Span text) {
  if (text.length > IN_PLACE_LIMIT || memchr(text.data, '\0', text.length) ||
      span_starts_with(text, "ML\xefR"))
    return false;
  // A script's lines may also end with a carriage return alone.
  for (Span line; span_next_line(&text, &line);)
    if (memchr(line.data, '\r', line.length))
      return false;
  return true;
}

/// The path of a file that holds the source: its own if that is unchanged, or else a copy.
static char *file_for(const Draft *draft, const Source *source, Span text, GError **error) {
  const StoreEntry *entry = draft->journal->entry;
  bool has_file =
      source->path && !source->origin && !source->is_from_pipe && !strpbrk(source->path, "\r\n");
  if (has_file && g_str_has_prefix(source->path, entry->path)) {
    g_hash_table_add(draft->copies, g_path_get_basename(source->path));
    return g_strdup(source->path);
  }
  if (has_file && !store_holds(source->path) &&
      session_file_is_as_loaded(draft->journal->session, source)) {
    g_autofree char *stamp = file_stamp(source->path);
    g_autofree char *quoted = program_quote(source->path);
    g_string_append_printf(draft->notes, FILE_NOTE "%s %s\n", stamp, quoted);
    return g_strdup(source->path);
  }
  static guint32 run; // Tells this shell's sources from those of the one that it resumed.
  run = run ?: g_random_int();
  char *name = g_strdup_printf("copy-%08x-%" G_GUINT64_FORMAT ".mlir", run, source->serial);
  g_hash_table_add(draft->copies, name);
  g_autofree char *path = g_build_filename(entry->path, name, NULL);
  if (!g_file_test(path, G_FILE_TEST_EXISTS) &&
      !store_entry_write(entry, name, text.data, text.length, error))
    return NULL;
  return g_steal_pointer(&path);
}

static bool write_load(const Source *source, GString *out, void *draft, GError **error) {
  SourceChoice choice = source->origin ? (SourceChoice){0} : source->choice;
  Span text = span_of_bytes(source->file ?: source->bytes);
  bool in_place = fits_in_place(text);
  g_autofree char *file =
      !in_place ? file_for(draft, source, text, error)
                : g_strdup(source->is_from_pipe || strpbrk(source->name, "\r\n") ? "<input>"
                                                                                 : source->name);
  if (!file)
    return false;
  g_autofree char *quoted = program_quote(file);
  g_string_append_printf(out, strchr("-@", *quoted) ? "load '%s' " : "load %s ", quoted);
  if (choice.chunk)
    g_string_append_printf(out, "--chunk %d ", choice.chunk);
  if (choice.run)
    g_string_append_printf(out, "--run %d ", choice.run);
  g_string_append(out, choice.log ? "--log " : "");
  if (in_place)
    export_append_here_document(out, text);
  g_string_append_c(out, '\n');
  return true;
}

static bool save(Journal *journal, GError **error) {
  journal->entry = journal->entry ?: store_entry_new(error);
  g_autofree char *flags = export_host_flags(NULL);
  g_autoptr(GString) script = g_string_new(HEADING FLAGS_NOTE);
  g_string_append_printf(script, "%s\n", flags);
  g_autoptr(GString) commands = g_string_new(NULL);
  g_autoptr(GHashTable) copies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  if (!journal->entry || !export_append_session(journal->session, write_load,
                                                &(Draft){journal, script, copies}, commands, error))
    return false;
  g_string_append(script, commands->str);
  if (g_string_equal(script, journal->script))
    return true;
  if (!store_entry_write(journal->entry, STORE_SCRIPT, script->str, script->len, error))
    return false;
  store_entry_sweep(journal->entry, copies);
  g_string_assign(journal->script, script->str);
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
    g_string_truncate(journal->script, 0);
  journal->has_warned = !saved;
}

/// The words of each note of one kind at the start of the script.
static GPtrArray *read_notes(const StoreEntry *entry, const char *kind) {
  GPtrArray *notes = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
  g_autofree char *path = g_build_filename(entry->path, STORE_SCRIPT, NULL);
  g_autoptr(GBytes) script = file_read(path, NULL);
  for (Span rest = span_of_bytes(script), line;
       span_next_line(&rest, &line) && span_starts_with(line, "#");) {
    g_autofree char *text = span_copy(line);
    char **words = NULL;
    if (g_str_has_prefix(text, kind) && g_shell_parse_argv(text + strlen(kind), NULL, &words, NULL))
      g_ptr_array_add(notes, words);
  }
  return notes;
}

GStrv journal_saved_flags(const StoreEntry *entry) {
  g_autoptr(GPtrArray) notes = read_notes(entry, FLAGS_NOTE);
  return notes->len ? g_strdupv(notes->pdata[0]) : NULL;
}

void journal_check_files(const StoreEntry *entry, Session *session) {
  g_autoptr(GPtrArray) notes = read_notes(entry, FILE_NOTE);
  EACH (char *, words, notes) {
    g_autofree char *stamp = file_stamp(words[1] ?: "");
    if (*stamp && strcmp(stamp, words[0]) != 0)
      session_warn(session,
                   "%s may have changed since the session was saved; it is loaded as it is now",
                   words[1]);
  }
}
