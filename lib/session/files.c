#include "lib/session/files.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "lib/pipeline/host.h"
#include "lib/support/copies.h"
#include "lib/support/file.h"

typedef struct {
  bool is_input;
  char *written; // Its stamp after the session last wrote it, or null.
  char *read;    // The same before it last read it.
  char *noticed; // The same when the user was last told of a change.
  // The last comparison with a copy, so that a file which was only touched is read only once.
  char *compared;
  guint64 copy;
  bool same;
} FileRecord;

static void file_record_free(FileRecord *record) {
  g_free(record->written);
  g_free(record->read);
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

// A file has many names, so it is known by its stamp or by its inode.

static gboolean was_written_as(gpointer path G_GNUC_UNUSED, gpointer record, gpointer stamp) {
  return g_strcmp0(((const FileRecord *)record)->written, stamp) == 0;
}

static gboolean is_same_file(gpointer path, gpointer unused G_GNUC_UNUSED, gpointer other) {
  return file_same(path, other);
}

static gboolean is_same_input(gpointer path, gpointer record, gpointer other) {
  return ((const FileRecord *)record)->is_input && file_same(path, other);
}

static bool is_own_output(Session *session, const char *path) {
  g_autofree char *stamp = file_stamp(path);
  return g_hash_table_find(session->files, was_written_as, stamp);
}

void session_note_input(Session *session, const char *path) {
  record_of(session, path)->is_input |= !is_own_output(session, path);
}

GBytes *session_read_file(Session *session, const char *path, char **stamp, GError **error) {
  g_autofree char *before = file_stamp(path);
  GBytes *bytes = file_read(path, error);
  if (!bytes)
    return NULL;
  session_note_input(session, strcmp(path, "-") == 0 ? "/dev/stdin" : path);
  set_text(&record_of(session, path)->read, before);
  if (stamp)
    *stamp = g_steal_pointer(&before);
  return bytes;
}

static bool is_input(Session *session, const char *path) {
  return g_hash_table_find(session->files, is_same_input, (gpointer)path) ||
         (!is_own_output(session, path) &&
          g_hash_table_find(engine_files_read(session->engine), is_same_file, (gpointer)path));
}

bool session_check_output(Session *session, const char *path, bool force, GError **error) {
  if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
    return true;
  if (host_config()->sandboxed && !is_own_output(session, path))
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
  GHashTableIter files;
  g_hash_table_iter_init(&files, session->files);
  for (gpointer path = NULL, record = NULL; g_hash_table_iter_next(&files, &path, &record);) {
    g_autofree char *real = ((const FileRecord *)record)->is_input ? realpath(path, NULL) : NULL;
    if (real && g_str_has_prefix(real, inside) &&
        fnmatch("*/[0-9]*_*.mlir", real + strlen(inside), 0) == 0)
      return fail(error, FAILURE_USAGE,
                  "the dumps could replace %s, which this session has read; choose another dir=",
                  (const char *)path);
  }
  return true;
}

static bool note_written(Session *session, const char *path) {
  g_autofree char *stamp = file_stamp(path);
  set_text(&record_of(session, path)->written, stamp);
  return true;
}

bool session_write_file(Session *session, const char *path, Span contents, bool force,
                        GError **error) {
  return session_check_output(session, path, force, error) && file_write(path, contents, error) &&
         note_written(session, path);
}

bool session_finish_draft(Session *session, const char *path, FileDraft *draft, bool force,
                          GError **error) {
  // Only a forced file can be one that is not easily made again.
  return session_check_output(session, path, force, error) &&
         file_draft_finish(draft, force, error) && note_written(session, path);
}

bool session_file_is_as_last_seen(Session *session, const char *path) {
  g_autofree char *stamp = file_stamp(path);
  return g_strcmp0(record_of(session, path)->read, stamp) == 0 || is_own_output(session, path);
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

bool session_append_to_file(Session *session, const char *path, Span more, GError **error) {
  if (!session_check_output(session, path, false, error))
    return false;
  AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (fd < 0 || !file_write_fd(fd, more))
    return fail_errno(error, "write %s", path);
  return note_written(session, path);
}

GPtrArray *session_input_paths(Session *session) {
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  GHashTableIter each;
  g_hash_table_iter_init(&each, session->files);
  for (gpointer path = NULL, record = NULL; g_hash_table_iter_next(&each, &path, &record);)
    if (((const FileRecord *)record)->read || ((const FileRecord *)record)->is_input)
      g_ptr_array_add(paths, g_strdup(path));
  g_hash_table_iter_init(&each, engine_files_read(session->engine));
  for (gpointer path = NULL; g_hash_table_iter_next(&each, &path, NULL);)
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
      g_ptr_array_add(paths, g_strdup(path));
  char *tool = host_config()->tool ? g_find_program_in_path(host_config()->tool) : NULL;
  if (tool)
    g_ptr_array_add(paths, tool);
  return paths;
}
