// Messages between the shell and its workers: JSON, with file descriptors, over a stream socket.
#ifndef MLIRSH_PROTOCOL_CHANNEL_H
#define MLIRSH_PROTOCOL_CHANNEL_H

#include "lib/support/base.h"

enum { CHANNEL_FD_LIMIT = 3 };

bool channel_open(int ends[2], GError **error);

/// False if the other end is gone. Takes the caller's reference to `message`.
bool channel_send(int socket, json_t *message, const int *fds, int fd_count);

/// Waits for a message; null when the other end is gone. Slots of `fds` that get no descriptor are
/// -1.
json_t *channel_receive(int socket, int *fds, int fd_count);

#endif
