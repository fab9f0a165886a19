// Inside a job: the forks that count and verify its steps on other cores while it goes on.
#ifndef MLIRSH_WORKER_VERIFIERS_H
#define MLIRSH_WORKER_VERIFIERS_H

#include "lib/worker/ir/module.h"

enum { REVIEWER_LIMIT = 8 };

/// A pipe from each fork that has not given its verdict, the oldest first. A fork writes its census
/// there, and then one byte if the IR is good.
typedef struct {
  int pipes[REVIEWER_LIMIT];
  int count;
  bool census_due; ///< From the newest.
} Reviewers;

/// Takes the read end of a new fork's pipe. There must be room.
void reviewers_add(Reviewers *reviewers, int pipe);

/// Gives the module the newest census, and waits until at most `left` verdicts are open. If one is
/// bad, the process ends: the fork has told the shell why, or has died.
void reviewers_await(Reviewers *reviewers, Module *module, int left);

/// In a new fork: lets go of the earlier ones.
void reviewers_clear(Reviewers *reviewers);

/// In a new fork: reviews a step (see runner_review), and tells the job through `pipe`, which it
/// closes.
json_t *reviewer_review(Module *module, const json_t *step, int pipe);

#endif
