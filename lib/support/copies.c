#include "lib/support/copies.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "lib/support/file.h"

typedef struct {
  char *path;
  char *stamp;
  int fd;
  char *copy_path; // Through the shell's process, as workers close its descriptors.
} Copy;

static GPtrArray *copies;

static void copy_free(Copy *copy) {
  g_free(copy->path);
  g_free(copy->stamp);
  g_free(copy->copy_path);
  file_close(&copy->fd);
  g_free(copy);
}

static Copy *find(const char *path) {
  copies = copies ?: g_ptr_array_new_with_free_func((GDestroyNotify)copy_free);
  EACH (Copy, copy, copies)
    if (strcmp(copy->path, path) == 0)
      return copy;
  return NULL;
}

void copies_take(const char *path) {
  const Copy *old = find(path);
  g_ptr_array_remove(copies, (gpointer)old);
  g_autofree char *stamp = file_stamp(path);
  AUTO_CLOSE int from = open(path, O_RDONLY | O_CLOEXEC);
  int to = from < 0 ? -1 : file_in_memory((Span){0}, NULL);
  if (to < 0)
    return;
  while (sendfile(to, from, NULL, G_MAXINT) > 0)
    continue;
  Copy copy = {.path = g_strdup(path),
               .stamp = g_steal_pointer(&stamp),
               .fd = to,
               .copy_path = g_strdup_printf("/proc/%d/fd/%d", getpid(), to)};
  g_ptr_array_add(copies, g_memdup2(&copy, sizeof copy));
}

static bool has_changed(const Copy *copy) {
  g_autofree char *stamp = file_stamp(copy->path);
  return strcmp(stamp, copy->stamp) != 0;
}

const char *copies_path(const char *path) {
  const Copy *copy = find(path);
  return copy && has_changed(copy) ? copy->copy_path : path;
}

GPtrArray *copies_changed(void) {
  GPtrArray *changed = g_ptr_array_new();
  for (guint i = 0; copies && i < copies->len; i++)
    if (has_changed(copies->pdata[i]))
      g_ptr_array_add(changed, ((const Copy *)copies->pdata[i])->path);
  return changed;
}
