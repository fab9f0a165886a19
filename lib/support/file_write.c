// The part of file.h that writes files.
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "lib/support/error.h"
#include "lib/support/file.h"

/// Follows symbolic links to the name that holds, or will hold, the contents.
static char *follow_links(const char *path) {
  char *target = g_strdup(path);
  for (int hops = 0; hops < 40; hops++) {
    g_autofree char *link = g_file_read_link(target, NULL);
    if (!link)
      break;
    g_autofree char *folder = g_path_get_dirname(target);
    g_free(target);
    target = g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(folder, link, NULL);
  }
  return target;
}

/// Whether a new file of the same name would be the same to everyone but for its contents.
static bool can_be_replaced(const char *path) {
  struct statx file, folder;
  g_autofree char *parent = g_path_get_dirname(path);
  if (statx(AT_FDCWD, path, 0, STATX_BASIC_STATS, &file) != 0 ||
      statx(AT_FDCWD, parent, 0, STATX_BASIC_STATS, &folder) != 0)
    return false;
  gid_t new_group = folder.stx_mode & S_ISGID ? folder.stx_gid : getegid();
  return file.stx_nlink == 1 && file.stx_uid == geteuid() && file.stx_gid == new_group &&
         !(file.stx_attributes & STATX_ATTR_MOUNT_ROOT) && listxattr(path, NULL, 0) <= 0 &&
         access(parent, W_OK) == 0;
}

/// The room is taken first, so that a full disk leaves the old contents.
static bool write_in_place(const char *path, Span contents, GError **error) {
  AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
  bool has_room =
      fd >= 0 && (fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)contents.length + 1) == 0 ||
                  errno == EOPNOTSUPP);
  return (has_room && file_write_fd(fd, contents) && ftruncate(fd, (off_t)contents.length) == 0) ||
         fail_errno(error, "write %s", path);
}

static bool is_stream(const char *path) {
  struct stat status;
  return (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) ||
         g_str_has_prefix(path, "/dev/fd/") || g_str_has_prefix(path, "/proc/self/fd/") ||
         file_is_open_as(path, STDERR_FILENO);
}

FileDraft *file_draft_new(const char *path) {
  struct stat status;
  bool exists = stat(path, &status) == 0;
  g_autofree char *target = follow_links(path);
  if (is_stream(path) || (exists && (access(path, W_OK) != 0 || !can_be_replaced(target))))
    return NULL;
  g_autofree char *name = g_strconcat(target, ".XXXXXX", NULL);
  int fd = g_mkstemp_full(name, O_RDWR | O_CLOEXEC, exists ? 0600 : 0666);
  if (fd < 0)
    return NULL;
  if (exists)
    fchmod(fd, status.st_mode & 0777);
  return g_memdup2(&(FileDraft){fd, g_steal_pointer(&name), g_steal_pointer(&target)},
                   sizeof(FileDraft));
}

bool file_draft_finish(FileDraft *draft, bool durably, GError **error) {
  if ((durably && fsync(draft->fd) != 0) || rename(draft->name, draft->target) != 0)
    return fail_errno(error, "write %s", draft->target);
  g_clear_pointer(&draft->name, g_free);
  return true;
}

void file_draft_free(FileDraft *draft) {
  if (draft->name)
    unlink(draft->name);
  close(draft->fd);
  g_free(draft->name);
  g_free(draft->target);
  g_free(draft);
}

bool file_append(const char *path, Span contents, GError **error) {
  // A second description of the file would have an offset of its own.
  AUTO_CLOSE int fd = file_is_open_as(path, STDERR_FILENO)
                          ? dup(STDERR_FILENO)
                          : open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  return (fd >= 0 && file_write_fd(fd, contents)) || fail_errno(error, "write %s", path);
}

bool file_write(const char *path, Span contents, GError **error) {
  if (is_stream(path))
    return file_append(path, contents, error);
  bool exists = access(path, F_OK) == 0;
  g_autoptr(FileDraft) draft = file_draft_new(path);
  if (!draft && exists)
    return write_in_place(path, contents, error);
  if (!draft || !file_write_fd(draft->fd, contents))
    return fail_errno(error, "write %s", path);
  return file_draft_finish(draft, exists, error);
}
