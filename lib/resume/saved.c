#include "lib/resume/saved.h"

#include "lib/resume/snapshot.h"
#include "lib/support/file.h"
#include "lib/support/json.h"

/// The words of each comment of one kind at the start of a script of format 2.
static GPtrArray *read_notes(const char *script, const char *kind) {
  GPtrArray *notes = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
  g_autoptr(GBytes) text = file_read(script, NULL);
  for (Span rest = span_of_bytes(text), line;
       span_next_line(&rest, &line) && span_starts_with(line, "#");) {
    g_autofree char *note = span_copy(line);
    char **words = NULL;
    if (g_str_has_prefix(note, kind) && g_shell_parse_argv(note + strlen(kind), NULL, &words, NULL))
      g_ptr_array_add(notes, words);
  }
  return notes;
}

/// Format 2 kept no copy of a large file, but only its stamp and its path.
static void open_script(SavedSession *saved) {
  saved->script = g_build_filename(saved->entry->path, STORE_SCRIPT, NULL);
  g_autoptr(GPtrArray) flags = read_notes(saved->script, "# Flags: ");
  saved->flags = flags->len ? g_strdupv(flags->pdata[0]) : NULL;
  g_autoptr(GPtrArray) files = read_notes(saved->script, "# Unchanged file: ");
  EACH (char *, words, files) {
    g_autofree char *stamp = file_stamp(words[1] ?: "");
    if (*stamp && strcmp(stamp, words[0]) != 0)
      g_ptr_array_add(
          saved->missing,
          g_strdup_printf(
              "%s may have changed since the session was saved; it is loaded as it is now",
              words[1]));
  }
}

static bool open_snapshot(SavedSession *saved, const char *path, GError **error) {
  json_error_t problem;
  saved->snapshot = json_load_file(path, 0, &problem);
  if (!saved->snapshot)
    return fail(error, FAILURE_IO,
                "the saved session %s is damaged: %s; remove its folder to reach an older one",
                path, problem.text);
  saved->flags = snapshot_unescape_all(json_object_get(saved->snapshot, SAVED_FLAGS));
  return json_get_int(saved->snapshot, "format") == SNAPSHOT_FORMAT ||
         fail(error, FAILURE_UNSUPPORTED, "%s was saved by a newer mlirsh; resume it with that one",
              path);
}

SavedSession *saved_session_open(const char *folder, GError **error) {
  g_autoptr(SavedSession) saved = g_new0(SavedSession, 1);
  saved->missing = g_ptr_array_new_with_free_func(g_free);
  saved->entry = store_entry_find(folder, error);
  if (!saved->entry)
    return NULL;
  g_autofree char *path = g_build_filename(saved->entry->path, STORE_SNAPSHOT, NULL);
  if (!g_file_test(path, G_FILE_TEST_EXISTS))
    open_script(saved);
  else if (!open_snapshot(saved, path, error))
    return NULL;
  return g_steal_pointer(&saved);
}

void saved_session_free(SavedSession *saved) {
  g_clear_pointer(&saved->entry, store_entry_free);
  json_decref(saved->snapshot);
  g_free(saved->script);
  g_strfreev(saved->flags);
  g_ptr_array_unref(saved->missing);
  g_free(saved);
}

static void drop_missing_files(SavedSession *saved, GStrv *paths) {
  g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
  EACH_STRING (path, *paths)
    if (g_file_test(path, G_FILE_TEST_EXISTS) || (!strchr(path, '/') && strstr(path, ".so")))
      g_strv_builder_add(kept, path); // The loader looks for a library's bare name by itself.
    else
      g_ptr_array_add(saved->missing,
                      g_strdup_printf("%s is missing, so the shell starts without it", path));
  g_strfreev(*paths);
  *paths = g_strv_builder_end(kept);
  if (!**paths)
    g_clear_pointer(paths, g_strfreev);
}

void saved_session_drop_missing(SavedSession *saved, HostConfig *host) {
  drop_missing_files(saved, &host->pass_plugins);
  drop_missing_files(saved, &host->dialect_plugins);
  drop_missing_files(saved, &host->irdl_files);
  drop_missing_files(saved, &host->shared_libs);
  g_autofree char *tool = host->tool ? g_find_program_in_path(host->tool) : NULL;
  if (!host->tool || tool)
    return;
  g_ptr_array_add(
      saved->missing,
      g_strdup_printf("%s is missing, so the shell starts with its own MLIR", host->tool));
  g_clear_pointer(&host->tool, g_free);
  g_clear_pointer(&host->tool_flags, g_strfreev);
  host->outside = false;
}

/// A name ends with the digest of its text.
static GBytes *find_text(const char *name, const char *original, void *entry) {
  g_autofree char *copy = g_build_filename(((const StoreEntry *)entry)->path, name, NULL);
  EACH_STRING (path, STRINGS(copy, original)) {
    g_autoptr(GBytes) text =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? file_read(path, NULL) : NULL;
    g_autofree char *digest = text ? span_digest(span_of_bytes(text)) : NULL;
    if (digest && g_str_has_suffix(name, digest))
      return g_steal_pointer(&text);
  }
  return NULL;
}

void saved_session_restore(SavedSession *saved, Session *session) {
  EACH (const char, sentence, saved->missing)
    session_warn(session, "%s", sentence);
  saved->is_whole = !saved->missing->len;
  if (saved->script) { // It starts from the defaults, and was valid only when it was typed.
    session->settings = settings_defaults;
    session->settings.validate = false;
    json_array_clear(session->debug_frames);
    g_clear_pointer(&session->ir_printing, json_decref);
    return;
  }
  saved->is_whole &= snapshot_restore(session, saved->snapshot, find_text, saved->entry);
  g_autofree char *fuller =
      snapshot_unescape(json_object_get(saved->snapshot, SAVED_FULLER_SESSION));
  if (fuller && g_file_test(fuller, G_FILE_TEST_IS_DIR))
    session_warn(session,
                 "this session went on from a part of another; `mlirsh --resume %s` opens that one",
                 fuller);
}
