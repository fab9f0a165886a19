// Stand-ins in the job's own MLIR for the ops, types and locations of its twin. The twin must be
// waiting for a request.
#ifndef MLIRSH_WORKER_BACKEND_ATTACHED_MIRROR_H
#define MLIRSH_WORKER_BACKEND_ATTACHED_MIRROR_H

#include "lib/worker/backend/attached/state.h"
#include "lib/worker/ir/access.h"

Mirror *mirror_new(Module *module);
void mirror_free(Mirror *mirror);

/// It lasts as long as the job.
const char *mirror_text(Mirror *mirror, TextKind kind, uint64_t address);

/// Sends a request, and gives the AgentMessages of its answer.
GArray *mirror_ask(Mirror *mirror, AgentRequest request);
/// Asks at once for the texts that the ops of these AgentMessages will need.
void mirror_prepare(Mirror *mirror, const GArray *messages);
/// That of an op in an event. It is the same one for as long as the address and the name are.
MlirOperation mirror_op(Mirror *mirror, const AgentOp *op);
/// Gives the real ops the locations that their stand-ins have been given.
void mirror_flush(Mirror *mirror);

// These are the entries of IrAccess.
MlirOperation mirror_reach(Module *module, MlirOperation op);
MlirshFingerprint mirror_fingerprint(Module *module, MlirOperation op);
void mirror_survey(Module *module, OpCounter *counter);
void mirror_relocate(Module *module, MlirOperation op, MlirLocation location);

#endif
