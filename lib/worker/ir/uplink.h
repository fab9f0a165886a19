// A worker's end of its socket to the shell.
#ifndef MLIRSH_WORKER_IR_UPLINK_H
#define MLIRSH_WORKER_IR_UPLINK_H

#include "lib/worker/ir/module.h"

int uplink_socket(void);
/// Closes the old socket, if there is one.
void uplink_replace(int socket);

/// Sends a message, with `fd` if that is not null. If the shell is gone, the process ends.
void uplink_send(JobMessage message, const int *fd);

/// For a query that waits for the shell. A descriptor that comes with the answer becomes standard
/// output and error.
Resumption uplink_pause(Module *module, Pause pause);

#endif
