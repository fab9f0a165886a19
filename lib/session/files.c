#include "lib/session/files.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "lib/lit/text/parts.h"
#include "lib/pipeline/host.h"
#include "lib/support/copies.h"
#include "lib/support/file.h"

typedef struct {
  FileHistory history;
  char *noticed; // Its stamp when the user was last told of a change.
  // The last comparison with a copy, so that a file which was only touched is read only once.
  char *compared;
  guint64 copy;
  bool same;
} FileRecord;

static void file_record_free(FileRecord *record) {
  g_free(record->history.written);
  g_free(record->noticed);
  g_free(record->compared);
  g_free(record);
}

GHashTable *session_files_new(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)file_record_free);
}

static FileRecord *record_of(Session *session, const char *path) {
  FileRecord *record = g_hash_table_lookup(session->files, path);
  if (!record)
    g_hash_table_insert(session->files, g_strdup(path), record = g_new0(FileRecord, 1));
  return record;
}

static void set_text(char **field, const char *text) {
  g_free(*field);
  *field = g_strdup(text);
}

/// Differs whenever the bytes of a file do. A stamp can miss a change that follows a write within
/// one tick of the clock, so it serves only for files that take longer than that to read.
static char *fingerprint(const char *path) {
  enum { HASHED_SIZE_LIMIT = 16 << 20 };
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > HASHED_SIZE_LIMIT)
    return file_stamp(path);
  g_autofree char *contents = NULL;
  gsize length = 0;
  return g_file_get_contents(path, &contents, &length, NULL) ? span_digest((Span){contents, length})
                                                             : file_stamp(path);
}

typedef enum { WRITTEN_BY_OTHERS, WRITTEN_IN_PART, WRITTEN_WHOLE } Authorship;

/// How much of a file, as it is now, the session wrote. A file has many names, so all are tried.
static Authorship authorship_of(Session *session, const char *path) {
  g_autofree char *now = NULL;
  GHashTableIter each;
  g_hash_table_iter_init(&each, session->files);
  for (gpointer name = NULL, record = NULL; g_hash_table_iter_next(&each, &name, &record);) {
    const FileHistory *history = &((const FileRecord *)record)->history;
    if (!history->written || !file_same(name, path))
      continue;
    now = now ?: fingerprint(path);
    if (strcmp(now, history->written) == 0)
      return history->keeps_foreign_bytes ? WRITTEN_IN_PART : WRITTEN_WHOLE;
  }
  return WRITTEN_BY_OTHERS;
}

static bool note_written(Session *session, const char *path, Authorship authorship) {
  FileHistory *history = &record_of(session, path)->history;
  g_free(history->written);
  history->written = fingerprint(path);
  history->keeps_foreign_bytes = authorship != WRITTEN_WHOLE;
  return true;
}

void session_note_input(Session *session, const char *path) {
  record_of(session, path)->history.is_input = true;
}

GBytes *session_read_file(Session *session, const char *path, char **stamp, GError **error) {
  g_autofree char *before = file_stamp(path);
  bool is_for_tool = host_config()->tool && !host_config()->is_inside;
  GBytes *bytes = (is_for_tool ? file_read_to_hold : file_read)(path, error);
  if (!bytes)
    return NULL;
  session_note_input(session, strcmp(path, "-") == 0 ? "/dev/stdin" : path);
  if (stamp)
    *stamp = g_steal_pointer(&before);
  return bytes;
}

void session_each_file(Session *session, FileVisitor visit, void *data) {
  GHashTableIter each;
  g_hash_table_iter_init(&each, engine_files_read(session->engine));
  for (gpointer path = NULL; g_hash_table_iter_next(&each, &path, NULL);)
    session_note_input(session, path);
  g_hash_table_iter_init(&each, session->files);
  for (gpointer path = NULL, record = NULL; g_hash_table_iter_next(&each, &path, &record);) {
    const FileHistory *history = &((const FileRecord *)record)->history;
    if (history->is_input || history->written)
      visit(path, history, data);
  }
}

void session_restore_file(Session *session, const char *path, const FileHistory *history) {
  FileHistory *own = &record_of(session, path)->history;
  own->is_input |= history->is_input;
  own->keeps_foreign_bytes = history->keeps_foreign_bytes;
  set_text(&own->written, history->written);
}

static void collect_input(const char *path, const FileHistory *history, void *paths) {
  if (history->is_input && g_file_test(path, G_FILE_TEST_IS_REGULAR))
    g_ptr_array_add(paths, g_strdup(path));
}

GPtrArray *session_input_paths(Session *session) {
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  session_each_file(session, collect_input, paths);
  return paths;
}

static bool is_input(Session *session, const char *path) {
  g_autoptr(GPtrArray) inputs = session_input_paths(session);
  EACH (const char, input, inputs)
    if (file_same(input, path))
      return true;
  return false;
}

bool session_check_output(Session *session, const char *path, bool force, GError **error) {
  if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
    return true;
  if (authorship_of(session, path) == WRITTEN_WHOLE)
    return true;
  if (host_config()->sandboxed)
    return fail(error, FAILURE_DENIED,
                "%s exists, and this server did not write it; choose another name, or start the "
                "server with --mcp-allow-all",
                path);
  if (force || !is_input(session, path))
    return true;
  const Source *source = session->plan->source;
  bool is_loaded = source && source->path && file_same(path, source->path);
  return fail(error, FAILURE_USAGE, "%s is %s; add --force to replace it", path,
              is_loaded ? "the loaded file" : "a file that this session has read");
}

bool session_check_dump_folder(Session *session, const char *folder, GError **error) {
  g_autofree char *real_folder = realpath(folder, NULL);
  g_autofree char *inside = g_build_filename(real_folder ?: folder, "/", NULL);
  g_autoptr(GPtrArray) inputs = session_input_paths(session);
  EACH (const char, path, inputs) {
    g_autofree char *real = realpath(path, NULL);
    if (real && g_str_has_prefix(real, inside) &&
        fnmatch("*/[0-9]*_*.mlir", real + strlen(inside), 0) == 0)
      return fail(
          error, FAILURE_USAGE,
          "the dumps could replace %s, which this session has read; choose another dir=", path);
  }
  return true;
}

bool session_write_file(Session *session, const char *path, Span contents, bool force,
                        GError **error) {
  return session_check_output(session, path, force, error) && file_write(path, contents, error) &&
         note_written(session, path, WRITTEN_WHOLE);
}

bool session_finish_draft(Session *session, const char *path, FileDraft *draft, bool force,
                          GError **error) {
  // Only a forced file can be one that is not easily made again.
  return session_check_output(session, path, force, error) &&
         file_draft_finish(draft, force, error) && note_written(session, path, WRITTEN_WHOLE);
}

bool session_append_to_file(Session *session, const char *path, Span more, GError **error) {
  if (!session_check_output(session, path, false, error))
    return false;
  struct stat status;
  bool is_new = stat(path, &status) != 0 || !status.st_size;
  Authorship authorship = is_new ? WRITTEN_WHOLE : authorship_of(session, path);
  return file_append(path, more, error) && note_written(session, path, authorship);
}

bool session_splits_file(const Session *session, const char *path) {
  const Source *source = source_as_loaded(session->plan->source);
  if (!source || !source->path || !file_same(path, source->path) ||
      !source_takes_pipeline(source) || source_is_bytecode(source))
    return false;
  if (source->choice.chunk)
    return lit_part_count(span_of_bytes(source->file)) > 1;
  // Text that only stands for the file may have come from one of its parts.
  g_autoptr(GBytes) file = source->stamp ? NULL : file_read(path, NULL);
  return file && lit_part_count(span_of_bytes(file)) > lit_part_count(span_of_bytes(source->file));
}

bool session_write_part(Session *session, Span ir, bool force, GError **error) {
  const Source *source = source_as_loaded(session->plan->source);
  const char *path = source->path;
  if (!session_check_output(session, path, force, error))
    return false;
  g_autoptr(GBytes) file = file_read(path, error);
  if (!file)
    return false;
  Span now = span_of_bytes(file), loaded = span_of_bytes(source->file);
  int part = source->choice.chunk;
  Authorship authorship = authorship_of(session, path);
  if (lit_part_count(now) != lit_part_count(loaded) ||
      (authorship == WRITTEN_BY_OTHERS &&
       !span_equal(lit_part_text(now, part), lit_part_text(loaded, part))))
    return fail(error, FAILURE_USAGE,
                "%s has changed on disk, so its parts may have moved; choose another name", path);
  g_autoptr(GBytes) whole = lit_replace_part(now, part, ir);
  return file_write(path, span_of_bytes(whole), error) && note_written(session, path, authorship);
}

/// A here-document does not keep the way that its lines ended.
static bool same_lines(Span a, Span b) {
  if (span_equal(a, b))
    return true;
  for (Span left, right;;) {
    bool more = span_next_line(&a, &left);
    if (more != span_next_line(&b, &right) || (more && !span_equal(left, right)))
      return false;
    if (!more)
      return true;
  }
}

bool session_amend_file(Session *session, const char *path, Span before, Span after,
                        GError **error) {
  g_autoptr(GBytes) now =
      session_check_output(session, path, true, error) ? file_read(path, error) : NULL;
  if (!now)
    return false;
  if (!span_equal(span_of_bytes(now), before))
    return fail(error, FAILURE_USAGE, "%s has changed on disk, and stays as it is", path);
  Authorship authorship = authorship_of(session, path);
  return file_write(path, after, error) && note_written(session, path, authorship);
}

/// Whether a file, whose stamp is now `stamp`, holds `text`. `copy` tells that text from others.
static bool holds(Session *session, const char *path, const char *stamp, Span text, guint64 copy) {
  FileRecord *record = record_of(session, path);
  if (g_strcmp0(record->compared, stamp) != 0 || record->copy != copy) {
    g_autoptr(GBytes) bytes =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? file_read(path, NULL) : NULL;
    record->same = bytes && same_lines(span_of_bytes(bytes), text);
    record->copy = copy;
    set_text(&record->compared, stamp);
  }
  return record->same;
}

bool session_file_is_as_loaded(Session *session, const Source *source) {
  source = source_as_loaded(source);
  g_autofree char *stamp = file_stamp(source->path);
  return g_strcmp0(stamp, source->stamp) == 0 ||
         holds(session, source->path, stamp, span_of_bytes(source->file), source->serial << 1);
}

/// True the first time that it is asked about a file, or the host, in this state.
static bool is_news(Session *session, const char *path, const char *stamp) {
  FileRecord *record = record_of(session, path);
  bool news = g_strcmp0(record->noticed, stamp) != 0;
  set_text(&record->noticed, stamp);
  return news;
}

static void warn_of_change(Session *session, const char *path) {
  g_autofree char *stamp = file_stamp(path);
  if (is_news(session, path, stamp))
    session_warn(session, "%s %s; the session keeps it as it was loaded%s", path,
                 *stamp ? "has changed on disk" : "is no longer on disk",
                 *stamp ? " until `reload`" : "");
}

static void notice_extensions(Session *session, bool warn) {
  if (warn && host_is_outdated() && is_news(session, host_config()->tool, "rebuilt"))
    warn_of_change(session, host_config()->tool);
  g_autoptr(GPtrArray) changed = copies_changed();
  if (!changed->len)
    return;
  // Workers have the old file mapped, and it may have been overwritten in place.
  g_autofree char *stamp = host_stamp();
  if (is_news(session, "", stamp))
    engine_forget(session->engine, NULL);
  EACH (const char, path, changed)
    if (warn)
      warn_of_change(session, path);
}

void session_notice_changes(Session *session, bool warn) {
  engine_forget_readers(session->engine, false);
  notice_extensions(session, warn);
  const Source *source = session->plan->source;
  if (!warn)
    return;
  // A pipe, such as that of `<(...)`, has no lasting contents.
  if (source && source->path && !source_as_loaded(source)->is_from_pipe &&
      !session_file_is_as_loaded(session, source))
    warn_of_change(session, source->path);
  EACH (const PassEntry, entry, session->plan->definitions) {
    g_autofree char *stamp = entry->path ? file_stamp(entry->path) : NULL;
    if (stamp &&
        !holds(session, entry->path, stamp, span_of(entry->body), (guint64)entry->serial << 1 | 1))
      warn_of_change(session, entry->path);
  }
}
