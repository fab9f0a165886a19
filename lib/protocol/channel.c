#include "lib/protocol/channel.h"

#include "agent/wire.h"
#include "lib/support/error.h"
#include "lib/support/file.h"

_Static_assert(JOB_FD_COUNT - WIRE_FDS <= 0, "a request has too many descriptors");

bool channel_open(int ends[2], GError **error) {
  return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ||
         fail_errno(error, "make a socket");
}

bool channel_send(int socket, const RecordType *type, const void *message, const int *fds,
                  int fd_count) {
  g_autoptr(GString) bytes = record_encode(type, message);
  uint64_t length = bytes->len;
  g_string_prepend_len(bytes, (const char *)&length, sizeof length);
  return wire_send(socket, bytes->str, bytes->len, fds, fd_count);
}

void *channel_receive(int socket, const RecordType *type, int *fds, int fd_count) {
  uint64_t length = 0;
  if (!wire_receive(socket, &length, sizeof length, fds, fd_count) || length > file_size_limit())
    return NULL;
  g_autofree char *text = g_malloc(length);
  return wire_receive(socket, text, length, NULL, 0)
             ? record_adopt(type, g_steal_pointer(&text), length)
             : NULL;
}
