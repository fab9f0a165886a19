// Whether a plan still fails in the way that `reduce` is to keep.
#ifndef MLIRSH_REDUCE_JUDGE_H
#define MLIRSH_REDUCE_JUDGE_H

#include "lib/session/place.h"
#include "lib/session/session.h"
#include "lib/support/program.h"

typedef enum { KEEP_FAILED_STEP, KEEP_MISCOMPILE, KEEP_FAILED_COMMAND } Goal;

typedef enum { NO_SYMPTOM, WRONG_SIZE, WRONG_VALUE, BECOMES_UNDEFINED, DOES_NOT_FINISH } Symptom;

typedef struct {
  Session *session;
  const char *command; ///< The user's, or null.
  Goal goal;
  double time_limit; ///< For a step.
  CheckOrder order;  ///< For a miscompile. Its texts are the session's.
  Symptom symptom;   ///< Of the miscompile.
  char *signature;   ///< Of the function that the order has literals for; or null.
  double command_limit;
  int command_status;  ///< As waitpid gives it.
  bool accepts_source; ///< The command succeeds before the steps.
  bool is_cut_out; ///< The plan is one op of a model, and no longer takes the arguments of that.
} Judge;

/// A text that is the same for two failures of a step if they are the same fault.
char *judge_describe(const GError *failure);

void judge_clear(Judge *judge);

/// Returns how a plan fails, and fills in the judge, of which `session` and `command` are given.
/// Fails if the plan does not.
/// It may put a smaller plan that fails too in the place of `*start`.
GError *judge_begin(Judge *judge, Plan **start, GError **error);

/// How another plan fails, if that is the same way as `wanted`; or else null.
GError *judge_plan(const Judge *judge, const Plan *plan, const GError *wanted);

/// Whether a plan whose steps gave `got`, which may be null, is worth judging.
bool judge_is_promising(const Judge *judge, const GError *wanted, const GError *got);

/// Gives the IR at a place to a command for /bin/sh, which accepts it if the status is 0. Fails if
/// there is no such IR, if the command cannot be run, or if it outlasts `seconds`, unless that is
/// 0.
bool probe_run(Session *session, Place place, const char *command, double seconds,
               ProgramResult *result, GError **error);

#endif
