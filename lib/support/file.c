#include "lib/support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "lib/support/allocator.h"
#include "lib/support/error.h"
#include "lib/support/interrupt.h"
#include "lib/support/machine.h"

bool file_check_encoding(const char *name, Span *text, GError **error) {
  if (span_starts_with(*text, "\xff\xfe") || span_starts_with(*text, "\xfe\xff") ||
      (text->length >= 4 && !text->data[0] != !text->data[1] && !text->data[0] == !text->data[2] &&
       !text->data[1] == !text->data[3]))
    return fail(error, FAILURE_IO, "%s is UTF-16; save it as UTF-8", name);
  if (span_starts_with(*text, "\xef\xbb\xbf"))
    *text = span_between(text->data + 3, span_end(*text));
  return true;
}

size_t file_size_limit(void) {
  return machine_memory() / 2;
}

static bool refuse_size(const char *name, GError **error) {
  return fail(error, FAILURE_IO, "%s is larger than the limit of %s, half of the memory", name,
              figure_bytes(file_size_limit()).text);
}

typedef struct {
  int fd;
  char *into;
  size_t length;
  off_t offset;
} Piece;

static gpointer read_piece(gpointer data) {
  const Piece *piece = data;
  ssize_t count = pread(piece->fd, piece->into, piece->length, piece->offset);
  return GSIZE_TO_POINTER(MAX(count, 0));
}

/// Like fread. Filling fresh memory is most of the work, so two threads share a long read.
static size_t read_some(FILE *stream, char *into, size_t length) {
  enum { WORTH_A_THREAD = 16 << 20 };
  off_t offset = length >= WORTH_A_THREAD ? ftello(stream) : -1;
  size_t half = length / 2;
  Piece second = {fileno(stream), into + half, half, offset + (off_t)half};
  GThread *helper = offset < 0 ? NULL : g_thread_try_new("read", read_piece, &second, NULL);
  size_t done = fread(into, 1, helper ? half : length, stream);
  size_t more = helper ? GPOINTER_TO_SIZE(g_thread_join(helper)) : 0;
  return more && done == half && fseeko(stream, (off_t)more, SEEK_CUR) == 0 ? done + more : done;
}

/// Reads through stdio, because a script on standard input may have buffered the start.
static bool read_stream(FILE *stream, const char *name, GString *contents, GError **error) {
  for (;;) {
    size_t used = contents->len, room = CLAMP(contents->allocated_len - used - 1, 1 << 12, 1 << 26);
    g_string_set_size(contents, used + room);
    g_string_set_size(contents, used + read_some(stream, contents->str + used, room));
    if (!interrupt_check(error))
      return false;
    if (ferror(stream))
      return fail_errno(error, "read %s", name);
    if (contents->len > file_size_limit())
      return refuse_size(name, error);
    // No text or bytecode starts with zeros, and /dev/zero should not be read to the limit.
    if (feof(stream) || (contents->len >= 8 && memcmp(contents->str, "\0\0\0\0\0\0\0", 8) == 0))
      return true;
  }
}

GBytes *file_read(const char *path, GError **error) {
  bool is_stdin = strcmp(path, "-") == 0;
  const char *name = is_stdin ? "standard input" : path;
  FILE *stream = is_stdin ? stdin : fopen(path, "re");
  if (!stream) {
    fail_errno(error, "read %s", name);
    return NULL;
  }
  struct stat status = {0};
  fstat(fileno(stream), &status);
  bool ok = true;
  if (S_ISDIR(status.st_mode))
    ok = fail(error, FAILURE_IO, "%s is a folder (directory), not a file", name);
  else if ((size_t)status.st_size > file_size_limit())
    ok = refuse_size(name, error);
  g_autoptr(GString) contents = g_string_sized_new(ok ? status.st_size + 2 : 0);
  allocator_use_huge_pages(contents->str, contents->len + (ok ? status.st_size : 0));
  ok = ok && read_stream(stream, name, contents, error);
  if (is_stdin)
    clearerr(stream);
  else
    fclose(stream);
  Span text = {contents->str, contents->len};
  if (!ok || !file_check_encoding(name, &text, error))
    return NULL;
  g_string_erase(contents, 0, text.data - contents->str);
  return g_string_free_to_bytes(g_steal_pointer(&contents));
}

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
         g_str_has_prefix(path, "/dev/fd/") || g_str_has_prefix(path, "/dev/std");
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

bool file_write(const char *path, Span contents, GError **error) {
  if (is_stream(path)) {
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return (fd >= 0 && file_write_fd(fd, contents)) || fail_errno(error, "write %s", path);
  }
  bool exists = access(path, F_OK) == 0;
  g_autoptr(FileDraft) draft = file_draft_new(path);
  if (!draft && exists)
    return write_in_place(path, contents, error);
  if (!draft || !file_write_fd(draft->fd, contents))
    return fail_errno(error, "write %s", path);
  return file_draft_finish(draft, exists, error);
}

int file_in_memory(Span contents, GError **error) {
  int fd = memfd_create("mlirsh", MFD_CLOEXEC);
  if (fd >= 0 && file_write_fd(fd, contents) && lseek(fd, 0, SEEK_SET) == 0)
    return fd;
  fail_errno(error, "make a file in memory");
  file_close(&fd);
  return -1;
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

void file_die_with(int fd, int victim) {
  fcntl(fd, F_SETOWN, victim);
  fcntl(fd, F_SETSIG, SIGKILL);
  fcntl(fd, F_SETFL, O_ASYNC);
}

void file_close(int *fd) {
  if (*fd >= 0)
    close(*fd);
  *fd = -1;
}
