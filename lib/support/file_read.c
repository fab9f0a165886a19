// The part of file.h that reads files.
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/support/allocator.h"
#include "lib/support/error.h"
#include "lib/support/file.h"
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
  Piece second = {
      .fd = fileno(stream), .into = into + half, .length = half, .offset = offset + (off_t)half};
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

static json_t *noted_reads;

void file_note_reads_in(json_t *paths) {
  noted_reads = paths;
}

void file_note_reads(json_t *record) {
  json_object_update_new(noted_reads, record);
}

GBytes *file_read(const char *path, GError **error) {
  if (noted_reads) {
    g_autofree char *key = g_uri_escape_string(path, "/", false);
    g_autofree char *stamp = file_stamp(path);
    json_object_set_new(noted_reads, key, json_string(stamp));
  }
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
  allocator_use_huge_pages(contents->str, ok ? status.st_size : 0);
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

bool file_copy(int from, int to) {
  enum { PIECE = 1 << 26 };
  ssize_t count = -1;
  while (!interrupt_requested() && (count = sendfile(to, from, NULL, PIECE)) > 0)
    continue;
  return count == 0;
}

GBytes *file_read_to_hold(const char *path, GError **error) {
  struct stat status;
  bool is_large = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                  status.st_size >= FILE_WORTH_HOLDING &&
                  (size_t)status.st_size <= file_size_limit();
  AUTO_CLOSE int file = is_large ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  AUTO_CLOSE int copy = file >= 0 ? file_in_memory((Span){0}, NULL) : -1;
  g_autoptr(GBytes) bytes = copy >= 0 && file_copy(file, copy) ? file_hold(copy) : NULL;
  Span text = span_of_bytes(bytes);
  // What is out of the ordinary is left to the ordinary way.
  if (text.length >= FILE_WORTH_HOLDING && file_check_encoding(path, &text, NULL) &&
      text.length == g_bytes_get_size(bytes))
    return g_steal_pointer(&bytes);
  return file_read(path, error);
}
