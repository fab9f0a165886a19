// The functions that `check` follows from step to step, and executing them in groups.
#ifndef MLIRSH_CHECK_SUBJECT_H
#define MLIRSH_CHECK_SUBJECT_H

#include "lib/exec/execute.h"

typedef struct {
  char *name;
  // These are set once it has been encoded or executed at some step, which is then its reference.
  Plan *plan;
  FunctionInfo *function;
  Formula *formula; ///< Null unless the solver can take it.
  Samples *samples; ///< Null unless it has been executed.
  Executable guarded;

  bool is_hopeless;  ///< No later step is tried as its reference.
  bool is_undefined; ///< On every input that was tried.
  bool is_waiting;   ///< Its reference is executed only when a proof fails.
  bool is_proved;    ///< At some step.
  bool is_suspect;   ///< It has differed, under an order that only screens.
  int last_good;     ///< The last step at which it was compared, or taken as the reference.
  int compared;      ///< The most inputs that any step was compared on.
  // These are about the latest step.
  char *problem; ///< Why it was not executed, or null.
  Finding *finding;
} Subject;

void subject_free(Subject *subject);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subject, subject_free)

GPtrArray *subjects_new(void);
/// `name` may be null, as for functions_choose.
bool subjects_add_one(GPtrArray *subjects, const Functions *functions, const char *name,
                      GError **error);
/// Each public function, or each private one.
void subjects_add_all(GPtrArray *subjects, const Functions *functions, bool are_public);

/// Keeps only what shows its difference: the formula, or the one sample that its finding names.
void subject_keep_failing_input(Subject *subject);
/// Takes away its finding and its problem.
void subject_forget_step(Subject *subject);

typedef struct {
  Engine *engine;
  const Plan *plan;
  const Functions *functions; ///< Of that plan's result.
  const CheckOrder *order;
  int effort;
  const GPtrArray *later; ///< The Functions of the steps to come, for their constants; or null.
  const Plan *next;       ///< The plan of the next round, or null.
} Round;

void subject_take_reference(Subject *subject, const Round *round);

/// Makes the round's plan the reference of each subject, or gives it a problem. It fails only for a
/// wrong literal, or on Ctrl-C.
bool subjects_sample(const Round *round, const GPtrArray *subjects, GError **error);
/// The same for an order that names the right results, which takes no run.
bool subjects_expect(const Round *round, const GPtrArray *subjects, GError **error);
/// Gives each subject a finding or a problem.
bool subjects_compare(const Round *round, const GPtrArray *subjects, GError **error);

/// Whether their arguments and results hold the same kinds of number.
bool functions_alike(const FunctionInfo *a, const FunctionInfo *b);
/// A call of `function`, which is the subject at some step, with the hints of the reference, which
/// say what a pass may change. It borrows from its arguments.
Callee subject_callee(const Subject *subject, const FunctionInfo *function,
                      const Executable *executable);

/// Parallel loops that a step has made are run backwards, which shows if their order matters.
bool subject_runs_backwards(const Subject *subject, const Functions *functions);

#endif
