// Records between the shell and its workers, with file descriptors, over a stream socket.
#ifndef MLIRSH_PROTOCOL_CHANNEL_H
#define MLIRSH_PROTOCOL_CHANNEL_H

#include "lib/protocol/record.h"

/// The descriptors that come with a JobRequest.
enum { JOB_SOCKET, JOB_LOG, JOB_OUT, JOB_QUESTION, JOB_FD_COUNT };

bool channel_open(int ends[2], GError **error);

/// False if the other end is gone.
bool channel_send(int socket, const RecordType *type, const void *message, const int *fds,
                  int fd_count);

/// Waits for a record; null when the other end is gone. Slots of `fds` that get no descriptor are
/// -1.
void *channel_receive(int socket, const RecordType *type, int *fds, int fd_count);

#endif
