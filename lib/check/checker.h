// Inside `check`: the state of one run, and the judging of a difference that it has found.
#ifndef MLIRSH_CHECK_CHECKER_H
#define MLIRSH_CHECK_CHECKER_H

#include "lib/check/check.h"
#include "lib/check/subject.h"

/// A result that is to be checked.
typedef struct {
  Plan *plan;
  bool is_repeated;     // The IR is that of the stage before.
  Functions *functions; // Or else
  GError *failure;      // why it has none.
} Stage;

typedef struct {
  Engine *engine;
  const CheckOrder *order;
  bool blames_steps;
  bool has_compared;
  CheckReport *report;
  GPtrArray *subjects; // The report's.
  LIST_OF(Stage) stages;
  GPtrArray *later;     // The Functions of all stages but the first that has any.
  Round first;          // That of the first.
  GError *wrong_source; // It does not give the expected results.
} Checker;

/// No step is to blame while the source is wrong, but one that is right would tell whose fault it
/// is.
void judge_against_expected(Checker *checker, const Round *round, Subject *subject,
                            StepVerdict *row);
/// Fails if the subject's difference is borne out. Otherwise the subject gets a problem.
bool judge_difference(Checker *checker, const Round *round, Subject *subject, StepVerdict *row,
                      GError **error);

#endif
