// What the back ends that have a twin share.
#ifndef MLIRSH_WORKER_BACKEND_ATTACHED_BACKEND_H
#define MLIRSH_WORKER_BACKEND_ATTACHED_BACKEND_H

#include "lib/worker/backend/attached/state.h"

void attached_prepare(Module *module, Attached state);
/// Makes the twin the one that holds the IR.
void attached_adopt(Module *module, Twin *twin);
pid_t attached_fork(Module *module);
/// What a pass has to be nested on. Making a pass can crash, so `*spare` is asked, which is a fork
/// of the twin that is made as needed.
char *attached_ask_anchor(Module *module, Twin **spare, const char *pass, GError **error);

#endif
