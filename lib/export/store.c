#include "lib/export/store.h"

#include <fcntl.h>
#include <glib/gstdio.h>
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

static GArray *list_entries(void) {
  GArray *entries = g_array_new(false, false, sizeof(Listed));
  g_array_set_clear_func(entries, listed_clear);
  g_autofree char *store = store_folder();
  g_autoptr(GPtrArray) paths = paths_in(store);
  EACH (const char, path, paths) {
    g_autofree char *script = g_build_filename(path, STORE_SCRIPT, NULL);
    struct stat status = {0};
    stat(script, &status);
    Listed entry = {g_strdup(path), status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec};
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

void store_entry_free(StoreEntry *entry) {
  file_close(&entry->lock);
  g_free(entry->path);
  g_free(entry);
}

/// The newest entry stays whatever its size, and so does each that a shell holds.
static void make_room(void) {
  g_autoptr(GArray) entries = list_entries();
  int64_t total = 0;
  for (guint i = 0; i < entries->len; i++) {
    const char *folder = g_array_index(entries, Listed, i).path;
    g_autoptr(GPtrArray) files = paths_in(folder);
    int64_t size = 0;
    EACH (const char, file, files) {
      struct stat status = {0};
      stat(file, &status);
      size += status.st_size;
    }
    bool fits = !i || (i + 1 < ENTRY_LIMIT && total + size <= BYTE_LIMIT);
    g_autoptr(StoreEntry) entry = fits ? NULL : entry_open(folder);
    if (!entry || entry->lock < 0) {
      total += size;
      continue;
    }
    EACH (const char, file, files)
      g_unlink(file);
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

StoreEntry *store_entry_find(GError **error) {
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

bool store_holds(const char *path) {
  g_autofree char *store = store_folder();
  return g_str_has_prefix(path, store);
}

/// It does not wait for the disk: this guards against the end of the shell, not of the machine.
bool store_entry_write(const StoreEntry *entry, const char *name, const char *data, size_t length,
                       GError **error) {
  g_autofree char *path = g_build_filename(entry->path, name, NULL);
  g_autofree char *fresh = g_strconcat(path, ".new", NULL);
  AUTO_CLOSE int fd = open(fresh, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  return (fd >= 0 && file_write_fd(fd, (Span){data, length}) && rename(fresh, path) == 0) ||
         fail_errno(error, "write %s", path);
}

void store_entry_sweep(const StoreEntry *entry, GHashTable *kept) {
  g_autoptr(GPtrArray) paths = paths_in(entry->path);
  EACH (const char, path, paths) {
    const char *name = strrchr(path, '/') + 1;
    if (strcmp(name, STORE_SCRIPT) != 0 && !g_hash_table_contains(kept, name))
      g_unlink(path);
  }
}
