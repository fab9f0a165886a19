#include "repl/dispatch/reader.h"

#include <poll.h>
#include <sys/stat.h>

#include "lib/support/error.h"
#include "lib/support/file.h"
#include "lib/support/interrupt.h"

static bool read_from_file(Reader *reader, GString *line, bool continues G_GNUC_UNUSED,
                           size_t limit, GError **error) {
  g_string_truncate(line, 0);
  reader->line++;
  size_t zeros = 0;
  int byte = getc_unlocked(reader->file);
  if (byte == '\n' && reader->after_return)
    byte = getc_unlocked(reader->file);
  while (byte != EOF && byte != '\n' && byte != '\r' && line->len <= limit && zeros < 8) {
    g_string_append_c(line, (char)byte);
    zeros += !byte;
    byte = getc_unlocked(reader->file);
  }
  reader->after_return = byte == '\r';
  if (!interrupt_check(error))
    return false;
  if (ferror(reader->file))
    return fail_errno(error, "read %s", reader->name);
  Span text = {line->str, line->len};
  if (reader->line == 1 && !file_check_encoding(reader->name, &text, error))
    return false;
  if (zeros)
    return fail(error, FAILURE_USAGE, "this is binary data, not a script: it has NUL bytes");
  if (line->len > limit)
    return fail(error, FAILURE_USAGE, "this line is longer than the limit of %s",
                figure_bytes(limit).text);
  g_string_erase(line, 0, text.data - line->str);

  return byte != EOF || line->len;
}

Reader reader_for_file(FILE *file, const char *name) {
  return (Reader){.read = read_from_file, .name = name, .file = file};
}

bool reader_is_exhausted(const Reader *reader) {
  struct stat status;
  struct pollfd stream = {reader->file ? fileno(reader->file) : -1, POLLIN, 0};
  bool never_blocks = stream.fd < 0 ||
                      (fstat(stream.fd, &status) == 0 && S_ISREG(status.st_mode)) ||
                      (poll(&stream, 1, 0) > 0 && stream.revents & POLLHUP);
  return reader->file && never_blocks && ungetc(getc(reader->file), reader->file) == EOF;
}
