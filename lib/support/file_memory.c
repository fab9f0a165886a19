// The part of file.h about files in memory.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/support/error.h"
#include "lib/support/file.h"

/// Bytes that are all of a file in memory.
typedef struct {
  Span bytes;
  int fd;
  ino_t inode;
  pid_t owner; // A fork of it may have closed the descriptor.
} Held;

static GSList *held;

static int open_again(const Held *file) {
  struct stat status;
  bool is_open = fstat(file->fd, &status) == 0 && status.st_ino == file->inode;
  g_autofree char *path =
      g_strdup_printf("/proc/%d/fd/%d", is_open ? getpid() : file->owner, file->fd);
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd >= 0 && (fstat(fd, &status) != 0 || status.st_ino != file->inode))
    file_close(&fd);
  return fd;
}

int file_in_memory(Span contents, GError **error) {
  int fd = -1;
  for (const GSList *link = held; link && fd < 0; link = link->next) {
    const Held *file = link->data;
    if (file->bytes.data == contents.data && file->bytes.length == contents.length)
      fd = open_again(file);
  }
  if (fd >= 0)
    return fd;
  fd = memfd_create("mlirsh", MFD_CLOEXEC);
  if (fd >= 0 && file_write_fd(fd, contents) && lseek(fd, 0, SEEK_SET) == 0)
    return fd;
  fail_errno(error, "make a file in memory");
  file_close(&fd);
  return -1;
}

static void let_go(gpointer data) {
  g_autofree Held *file = data;
  struct stat status;
  held = g_slist_remove(held, file);
  munmap((void *)file->bytes.data, file->bytes.length + 1);
  if (fstat(file->fd, &status) == 0 && status.st_ino == file->inode)
    close(file->fd);
}

GBytes *file_hold(int fd) {
  struct stat status;
  if (fstat(fd, &status) != 0 || status.st_size < FILE_WORTH_HOLDING)
    return file_map(fd);
  size_t size = status.st_size;
  // The NUL may lie in a page of its own.
  char *start = mmap(NULL, size + 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED ||
      mmap(start, size, PROT_READ, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED)
    return NULL;
  Held *file = g_new(Held, 1);
  *file = (Held){.bytes = {start, size},
                 .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0),
                 .inode = status.st_ino,
                 .owner = getpid()};
  held = g_slist_prepend(held, file);
  return g_bytes_new_with_free_func(start, size, let_go, file);
}
