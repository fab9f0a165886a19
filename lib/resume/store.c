#include "lib/resume/store.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdatomic.h>
#include <sys/file.h>

#include "lib/support/error.h"
#include "lib/support/file.h"

enum { ENTRY_LIMIT = 64 };
static const int64_t BYTE_LIMIT = (int64_t)1 << 30;

typedef struct {
  char *path;
  int64_t saved; // In nanoseconds.
} Listed;

static char *store_folder(void) {
  return file_in_state_folder("sessions");
}

/// What the names of the working folder's entries start with.
static char *entry_prefix(void) {
  g_autofree char *here = realpath(".", NULL);
  g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, here ?: "", -1);
  g_autofree char *store = store_folder();
  return g_strdup_printf("%s/%.16s-", store, hash);
}

static GPtrArray *paths_in(const char *folder) {
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  for (const char *name = NULL; listing && (name = g_dir_read_name(listing));)
    g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
  return paths;
}

static int newest_first(gconstpointer a, gconstpointer b) {
  const Listed *left = a, *right = b;
  return (left->saved < right->saved) - (left->saved > right->saved);
}

static void listed_clear(gpointer listed) {
  g_free(((Listed *)listed)->path);
}

/// 0 if the folder holds no session.
static int64_t time_of_saving(const char *folder) {
  EACH_STRING (name, STRINGS(STORE_SNAPSHOT, STORE_SCRIPT)) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;
    if (stat(path, &status) == 0)
      return status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
  }
  return 0;
}

static GArray *list_entries(void) {
  GArray *entries = g_array_new(false, false, sizeof(Listed));
  g_array_set_clear_func(entries, listed_clear);
  g_autofree char *store = store_folder();
  g_autoptr(GPtrArray) paths = paths_in(store);
  EACH (const char, path, paths) {
    Listed entry = {.path = g_strdup(path), .saved = time_of_saving(path)};
    g_array_append_val(entries, entry);
  }
  g_array_sort(entries, newest_first);
  return entries;
}

static StoreEntry *entry_open(const char *path) {
  StoreEntry *entry = g_new(StoreEntry, 1);
  *entry = (StoreEntry){g_strdup(path), open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (entry->lock >= 0 && flock(entry->lock, LOCK_EX | LOCK_NB) != 0)
    file_close(&entry->lock);
  return entry;
}

/// All that a write needs is made beforehand: the shell forks while a thread writes, so that thread
/// must take no lock.
typedef struct {
  char *path;
  char *draft;
  int fd;
  Span contents;
  GBytes *owner; // These are null unless a thread writes.
  GThread *thread;
  atomic_bool is_over;
} Write;

static void write_clear(Write *write) {
  unlink(write->draft);
  file_close(&write->fd);
  g_free(write->path);
  g_free(write->draft);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Write, write_clear)

/// Frees the writes that have ended, or with `waits` all of them.
static void reap_writes(StoreEntry *entry, bool waits) {
  for (GSList **link = &entry->writes; *link;) {
    Write *write = (*link)->data;
    if (!waits && !write->is_over) {
      link = &(*link)->next;
      continue;
    }
    g_thread_join(write->thread);
    g_bytes_unref(write->owner);
    write_clear(write);
    g_free(write);
    *link = g_slist_delete_link(*link, *link);
  }
}

void store_entry_free(StoreEntry *entry) {
  reap_writes(entry, true);
  file_close(&entry->lock);
  g_free(entry->path);
  g_free(entry);
}

/// The bytes of a folder's files whose names start so. A file that entries share counts in part.
static int64_t size_of_files(const char *folder, const char *prefix) {
  g_autoptr(GPtrArray) files = paths_in(folder);
  int64_t size = 0;
  EACH (const char, file, files) {
    struct stat status;
    if (g_str_has_prefix(strrchr(file, '/') + 1, prefix) && stat(file, &status) == 0)
      size += status.st_size / (int64_t)status.st_nlink;
  }
  return size;
}

/// The newest entry stays whatever its size, and so does each that a shell holds.
static void make_room(void) {
  g_autoptr(GArray) entries = list_entries();
  int64_t room = BYTE_LIMIT;
  for (guint i = 1; i < entries->len; i++) {
    const char *folder = g_array_index(entries, Listed, i).path;
    int64_t size = size_of_files(folder, ""), copies = size_of_files(folder, STORE_COPY);
    bool stays = i + 1 < ENTRY_LIMIT && size - copies <= room;
    g_autoptr(StoreEntry) entry = stays && size <= room ? NULL : entry_open(folder);
    if (!entry || entry->lock < 0) {
      room = MAX(room - size, 0);
      continue;
    }
    g_autoptr(GPtrArray) files = paths_in(folder);
    EACH (const char, file, files)
      if (!stays || g_str_has_prefix(strrchr(file, '/') + 1, STORE_COPY))
        g_unlink(file);
    if (stays)
      room -= size - copies;
    else
      g_rmdir(folder);
  }
}

StoreEntry *store_entry_new(GError **error) {
  make_room();
  g_autofree char *store = store_folder();
  g_autofree char *prefix = entry_prefix();
  g_autofree char *path = g_strconcat(prefix, "XXXXXX", NULL);
  if (g_mkdir_with_parents(store, 0700) == 0 && g_mkdtemp(path))
    return entry_open(path);
  fail_errno(error, "make a folder in %s", store);
  return NULL;
}

StoreEntry *store_entry_find(const char *folder, GError **error) {
  if (folder && time_of_saving(folder))
    return entry_open(folder);
  if (folder) {
    fail(error, FAILURE_USAGE, "%s holds no saved session", folder);
    return NULL;
  }
  g_autoptr(GArray) entries = list_entries();
  g_autofree char *prefix = entry_prefix();
  g_autoptr(StoreEntry) held = NULL;
  for (guint i = 0; i < entries->len; i++) {
    const Listed *listed = &g_array_index(entries, Listed, i);
    if (!listed->saved || !g_str_has_prefix(listed->path, prefix))
      continue;
    g_autoptr(StoreEntry) entry = entry_open(listed->path);
    if (entry->lock >= 0)
      return g_steal_pointer(&entry);
    held = held ?: g_steal_pointer(&entry);
  }
  if (!held)
    fail(error, FAILURE_USAGE, "there is no session to resume in this folder");
  return g_steal_pointer(&held);
}

bool store_entry_obtain(const StoreEntry *entry, const char *name) {
  g_autofree char *path = g_build_filename(entry->path, name, NULL);
  g_autofree char *store = store_folder();
  if (access(path, F_OK) == 0)
    return true;
  g_autoptr(GPtrArray) folders =
      g_str_has_prefix(name, STORE_COPY) ? paths_in(store) : g_ptr_array_new();
  EACH (const char, folder, folders) {
    g_autofree char *other = g_build_filename(folder, name, NULL);
    if (link(other, path) == 0)
      return true;
  }
  return false;
}

static Write write_begin(const StoreEntry *entry, const char *name, Span contents) {
  Write write = {.path = g_build_filename(entry->path, name, NULL), .contents = contents};
  write.draft = g_strconcat(write.path, ".XXXXXX", NULL);
  write.fd = g_mkstemp_full(write.draft, O_WRONLY | O_CLOEXEC, 0600);
  return write;
}

/// It does not wait for the disk: this guards against the end of the shell, not of the machine.
static bool write_finish(const Write *write) {
  return write->fd >= 0 && file_write_fd(write->fd, write->contents) &&
         rename(write->draft, write->path) == 0;
}

bool store_entry_write(const StoreEntry *entry, const char *name, Span contents, GError **error) {
  g_auto(Write) write = write_begin(entry, name, contents);
  return write_finish(&write) || fail_errno(error, "write %s", write.path);
}

static gpointer write_on_thread(gpointer data) {
  Write *write = data;
  if (!write_finish(write))
    unlink(write->draft);
  write->is_over = true;
  return NULL;
}

void store_entry_write_later(StoreEntry *entry, const char *name, GBytes *contents) {
  Write *write = g_new(Write, 1);
  *write = write_begin(entry, name, span_of_bytes(contents));
  write->owner = g_bytes_ref(contents);
  write->thread = g_thread_new("save", write_on_thread, write);
  entry->writes = g_slist_prepend(entry->writes, write);
}

void store_entry_sweep(StoreEntry *entry, GHashTable *kept) {
  reap_writes(entry, false);
  g_autoptr(GPtrArray) paths = paths_in(entry->path);
  EACH (const char, path, paths) {
    const char *name = strrchr(path, '/') + 1;
    g_autofree char *stem = g_strndup(name, strcspn(name, ".")); // It may still be a draft.
    if (strcmp(name, STORE_SNAPSHOT) != 0 && !g_hash_table_contains(kept, stem))
      g_unlink(path);
  }
}
