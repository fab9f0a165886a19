#include "lib/worker/ir/uplink.h"

#include <sys/stat.h>
#include <unistd.h>

#include "lib/protocol/channel.h"
#include "lib/support/file.h"
#include "lib/worker/mlir/Pass.h"

static int shell_socket = -1;

int uplink_socket(void) {
  return shell_socket;
}

void uplink_replace(int socket) {
  file_close(&shell_socket);
  shell_socket = socket;
}

void uplink_send(JobMessage message, const int *fd) {
  mlirshFlushOutput();
  fflush(NULL);
  struct stat log = {0};
  fstat(STDERR_FILENO, &log);
  message.logged = log.st_size;
  if (!channel_send(shell_socket, JobMessage_type(), &message, fd, fd != NULL))
    _exit(1);
}

Resumption uplink_pause(Module *module, Pause pause) {
  module_announce(module, 0, "");
  uplink_send((JobMessage){.pause = &pause}, NULL);
  AUTO_CLOSE int stream = -1;
  g_autoptr(Resumption) order = channel_receive(shell_socket, Resumption_type(), &stream, 1);
  if (!order)
    _exit(0);
  for (int fd = STDOUT_FILENO; stream >= 0 && fd <= STDERR_FILENO; fd++)
    dup2(stream, fd);
  return *order;
}
