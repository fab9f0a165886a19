#include "lib/protocol/channel.h"

#include <errno.h>
#include <sys/socket.h>

#include "lib/support/error.h"
#include "lib/support/file.h"

typedef union {
  struct cmsghdr alignment;
  char bytes[CMSG_SPACE(sizeof(int) * JOB_FD_COUNT)];
} Control;

bool channel_open(int ends[2], GError **error) {
  return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ||
         fail_errno(error, "make a socket");
}

bool channel_send(int socket, const RecordType *type, const void *message, const int *fds,
                  int fd_count) {
  g_autoptr(GString) bytes = record_encode(type, message);
  char *text = bytes->str;
  uint64_t length = bytes->len;
  struct iovec parts[] = {{&length, sizeof length}, {text, length}};
  Control control = {0};
  struct msghdr header = {.msg_iov = parts, .msg_iovlen = 2};
  if (fd_count) {
    header.msg_control = control.bytes;
    header.msg_controllen = CMSG_SPACE(sizeof(int) * fd_count);
    struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
    *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int) * fd_count),
                               .cmsg_level = SOL_SOCKET,
                               .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), fds, sizeof(int) * fd_count);
  }
  ssize_t sent = 0;
  do
    sent = sendmsg(socket, &header, MSG_NOSIGNAL);
  while (sent < 0 && errno == EINTR);
  return sent >= (ssize_t)sizeof length &&
         file_write_fd(socket, span_between(text + sent - sizeof length, text + length));
}

void *channel_receive(int socket, const RecordType *type, int *fds, int fd_count) {
  for (int i = 0; i < fd_count; i++)
    fds[i] = -1;
  uint64_t length = 0;
  Control control = {0};
  struct msghdr header = {.msg_iov = &(struct iovec){&length, sizeof length},
                          .msg_iovlen = 1,
                          .msg_control = control.bytes,
                          .msg_controllen = CMSG_LEN(sizeof(int) * fd_count)};
  ssize_t received = 0;
  do
    received = recvmsg(socket, &header, MSG_WAITALL | MSG_CMSG_CLOEXEC);
  while (received < 0 && errno == EINTR);
  if (received != sizeof length || length > file_size_limit())
    return NULL;
  const struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
  if (rights && fd_count)
    memcpy(fds, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));

  g_autofree char *text = g_malloc(length);
  for (size_t done = 0; done < length; done += MAX(received, 0)) {
    received = recv(socket, text + done, length - done, MSG_WAITALL);
    if (received == 0 || (received < 0 && errno != EINTR))
      return NULL;
  }
  return record_adopt(type, g_steal_pointer(&text), length);
}
