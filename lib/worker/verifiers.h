// Inside a job: the forks that count and verify its steps on other cores while it goes on.
#ifndef MLIRSH_WORKER_VERIFIERS_H
#define MLIRSH_WORKER_VERIFIERS_H

#include "lib/worker/ir/module.h"

enum { VERIFIER_LIMIT = 8 };

/// A pipe from each fork that has not given its verdict, the oldest first. A fork writes its census
/// there, and then one byte if the IR is good.
typedef struct {
  int pipes[VERIFIER_LIMIT];
  int count;
  bool census_due; ///< From the newest.
} Verifiers;

/// Takes the read end of a new fork's pipe. There must be room.
void verifiers_add(Verifiers *verifiers, int pipe);

/// Gives the module the newest census, and waits until at most `left` verdicts are open. If one is
/// bad, the process ends: the fork has told the shell why, or has died.
void verifiers_await(Verifiers *verifiers, Module *module, int left);

/// In a new fork: lets go of the earlier ones.
void verifiers_clear(Verifiers *verifiers);

/// In a new fork: counts and verifies the IR after a step, and tells the job through `pipe`, which
/// it closes.
Census verifier_judge(Module *module, const SliceStep *step, int pipe);

#endif
