// Finding the step that changes what a program does.
#ifndef MLIRSH_CHECK_CHECK_H
#define MLIRSH_CHECK_CHECK_H

#include "lib/check/culprit.h"

/// docs/checking.md says what each means.
typedef enum {
  VERDICT_UNCHECKED,
  VERDICT_REFERENCE,
  VERDICT_UNCHANGED,
  VERDICT_PROVED,
  VERDICT_SAME,
  VERDICT_SHARED, ///< The same, but the reference is lowered by this pass too.
  VERDICT_DIFFERS,
} Verdict;

typedef struct {
  int step;
  Verdict verdict;
  int functions;            ///< How many were compared,
  int inputs;               ///< and on how many inputs together.
  bool has_error;           ///< There is one input, so it tells how far off the step is:
  double error;             ///< the largest absolute error.
  char *reason;             ///< Why some were not, or what else limits the verdict; or null.
  const Subject *differing; ///< The function whose finding has ended the check, or null.
} StepVerdict;

typedef struct {
  LIST_OF(StepVerdict) steps; ///< As far as it got.
  GPtrArray *subjects;
  Subject *accused; ///< The one that the last step changes for certain, or null.
  Culprit *culprit; ///< Of the difference that has ended the check, or null.
} CheckReport;

void check_report_free(CheckReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CheckReport, check_report_free)

/// Executes the source and each step on the same inputs. The report is null if it could not start.
/// A difference is a FAILURE_CHECK, whose cause is "@function". That names a step only if the step
/// is at fault.
CheckReport *check_plan(Engine *engine, const Plan *plan, const CheckOrder *order, GError **error);

/// The same for just the results of two plans. No step is blamed.
CheckReport *check_pair(Engine *engine, const Plan *before, const Plan *after,
                        const CheckOrder *order, GError **error);

/// The command that shows a subject's difference; null if no input is known to.
char *check_exec_line(const Subject *subject);

#endif
