// The functions that `check` follows from step to step, and executing them in groups.
#ifndef MLIRSH_EXEC_SUBJECT_H
#define MLIRSH_EXEC_SUBJECT_H

#include "lib/exec/execute.h"

typedef struct {
  char *name;
  // These are set once it has been executed at some step, which is then its reference.
  Plan *plan;
  FunctionInfo *function;
  Samples *samples;
  Executable guarded;

  bool is_hopeless; ///< No later step is tried as its reference.
  int last_good;    ///< The last step at which it was compared, or taken as the reference.
  int compared;     ///< The most inputs that any step was compared on.
  // These are about the latest step.
  char *problem; ///< Why it was not executed, or null.
  Finding *finding;
} Subject;

Subject *subject_new(const char *name);
void subject_free(Subject *subject);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subject, subject_free)

/// Drops the samples but for the one on which it differs, if its finding names one.
void subject_keep_failing_input(Subject *subject);

typedef struct {
  Engine *engine;
  const Plan *plan;
  const Functions *functions; ///< Of that plan's result.
  const CheckOrder *order;
  int effort;
} Round;

/// Makes the round's plan the reference of each subject, or gives it a problem. It fails only for a
/// wrong literal, or on Ctrl-C.
bool subjects_sample(const Round *round, const GPtrArray *subjects, GError **error);
/// Gives each subject a finding or a problem.
bool subjects_compare(const Round *round, const GPtrArray *subjects, GError **error);

/// Whether their arguments and results hold the same kinds of number.
bool functions_alike(const FunctionInfo *a, const FunctionInfo *b);
/// The function of the round, with the hints of the reference, which say what a pass may change.
FunctionInfo subject_function_now(const Subject *subject, const Functions *functions);

#endif
