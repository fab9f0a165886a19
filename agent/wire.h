// Bytes with file descriptors over a socket, for both sides. It needs only libc.
#ifndef MLIRSH_AGENT_WIRE_H
#define MLIRSH_AGENT_WIRE_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { WIRE_FDS = 4, WIRE_NAME_BYTES = 16 };

/// The kernel gives a socket that is bound to no name an abstract one of its own. -1 on failure.
static inline int wire_listen(char name[WIRE_NAME_BYTES]) {
  int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  struct sockaddr_un address = {AF_UNIX};
  socklen_t size = sizeof address;
  if (bind(listener, (struct sockaddr *)&address, sizeof(sa_family_t)) != 0 ||
      listen(listener, SOMAXCONN) != 0 ||
      getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
    close(listener);
    return -1;
  }
  memcpy(name, address.sun_path + 1, WIRE_NAME_BYTES);
  return listener;
}

/// The process at the other end; 0 if it is another user's.
static inline pid_t wire_peer(int socket) {
  struct ucred peer;
  bool is_known =
      getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0;
  return is_known && peer.uid == geteuid() ? peer.pid : 0;
}

/// -1 unless a process of this user listens there.
static inline int wire_connect(const char *name) {
  struct sockaddr_un address = {AF_UNIX};
  strncpy(address.sun_path + 1, name, sizeof address.sun_path - 2);
  int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connection < 0)
    return -1;
  if (connect(connection, (struct sockaddr *)&address,
              offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1)) == 0 &&
      wire_peer(connection))
    return connection;
  close(connection);
  return -1;
}

typedef union {
  struct cmsghdr alignment;
  char bytes[CMSG_SPACE(sizeof(int) * WIRE_FDS)];
} WireControl;

/// False if the other end is gone.
static inline bool wire_send(int socket, const void *data, size_t length, const int *fds,
                             int fd_count) {
  WireControl control = {0};
  struct iovec rest = {(void *)data, length};
  struct msghdr header = {.msg_iov = &rest, .msg_iovlen = 1};
  if (fd_count) {
    header.msg_control = control.bytes;
    header.msg_controllen = CMSG_SPACE(sizeof(int) * fd_count);
    control.alignment = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int) * fd_count),
                                         .cmsg_level = SOL_SOCKET,
                                         .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.alignment), fds, sizeof(int) * fd_count);
  }
  while (rest.iov_len) {
    ssize_t sent = sendmsg(socket, &header, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR)
      return false;
    if (sent > 0) {
      rest = (struct iovec){(char *)rest.iov_base + sent, rest.iov_len - sent};
      header.msg_controllen = 0;
    }
  }
  return true;
}

/// Waits for all the bytes. Slots of `fds` that get no descriptor are -1.
static inline bool wire_receive(int socket, void *data, size_t length, int *fds, int fd_count) {
  for (int i = 0; i < fd_count; i++)
    fds[i] = -1;
  for (struct iovec rest = {data, length}; rest.iov_len;) {
    WireControl control = {0};
    struct msghdr header = {.msg_iov = &rest,
                            .msg_iovlen = 1,
                            .msg_control = control.bytes,
                            .msg_controllen = CMSG_LEN(sizeof(int) * fd_count)};
    ssize_t received = recvmsg(socket, &header, MSG_WAITALL | MSG_CMSG_CLOEXEC);
    if (received == 0 || (received < 0 && errno != EINTR))
      return false;
    if (received < 0)
      continue;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
    if (rights && fd_count)
      memcpy(fds, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
    rest = (struct iovec){(char *)rest.iov_base + received, rest.iov_len - received};
  }
  return true;
}

#endif
