#include "lib/support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/support/error.h"

bool file_write_fd(int fd, Span contents) {
  while (contents.length) {
    ssize_t written = write(fd, contents.data, contents.length);
    if (written < 0 && errno != EINTR)
      return false;
    if (written > 0)
      contents = span_between(contents.data + written, span_end(contents));
  }
  return true;
}

GBytes *file_map(int fd) {
  g_autoptr(GMappedFile) mapping = g_mapped_file_new_from_fd(fd, false, NULL);
  return mapping ? g_mapped_file_get_bytes(mapping) : NULL;
}

char *file_stamp(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0)
    return g_strdup("");
  return g_strdup_printf("%ju:%jd:%jd.%ld", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
                         (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

bool file_same(const char *a, const char *b) {
  struct stat left, right;
  return stat(a, &left) == 0 && stat(b, &right) == 0 && left.st_dev == right.st_dev &&
         left.st_ino == right.st_ino;
}

bool file_is_open_as(const char *path, int fd) {
  struct stat named, held;
  return stat(path, &named) == 0 && fstat(fd, &held) == 0 && named.st_dev == held.st_dev &&
         named.st_ino == held.st_ino;
}

char *file_expand_home(const char *path) {
  if (path[0] != '~')
    return g_strdup(path);
  const char *rest = strchrnul(path, '/');
  if (rest == path + 1)
    return g_strconcat(g_get_home_dir(), rest, NULL);
  g_autofree char *user = span_copy(span_between(path + 1, rest));
  const struct passwd *entry = getpwnam(user);
  return entry ? g_strconcat(entry->pw_dir, rest, NULL) : g_strdup(path);
}

/// XDG's specification has a relative path ignored. GLib would use it.
static char *in_xdg_folder(const char *folder, const char *usual, const char *name) {
  return g_path_is_absolute(folder)
             ? g_build_filename(folder, "mlirsh", name, NULL)
             : g_build_filename(g_get_home_dir(), usual, "mlirsh", name, NULL);
}

char *file_in_state_folder(const char *name) {
  return in_xdg_folder(g_get_user_state_dir(), ".local/state", name);
}

char *file_in_config_folder(const char *name) {
  return in_xdg_folder(g_get_user_config_dir(), ".config", name);
}

char *file_in_cache_folder(const char *name) {
  return in_xdg_folder(g_get_user_cache_dir(), ".cache", name);
}

void file_close(int *fd) {
  if (*fd >= 0)
    close(*fd);
  *fd = -1;
}
