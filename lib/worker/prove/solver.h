// Asking Z3 whether a condition can hold. The library is loaded at the first question.
#ifndef MLIRSH_WORKER_PROVE_SOLVER_H
#define MLIRSH_WORKER_PROVE_SOLVER_H

#include "lib/worker/prove/terms.h"

typedef enum { SOLVER_IMPOSSIBLE, SOLVER_FOUND, SOLVER_GAVE_UP, SOLVER_MISSING } Answer;

/// What the solver may still spend.
typedef struct {
  int64_t effort;  ///< In Z3's own count of its work, which is the same in every run.
  double deadline; ///< By solver_clock, for work that Z3 does not count.
  bool is_brief;   ///< Only a proof is of use, so an input is not worth a long search.
} Budget;

/// The seconds of processor time that this job has used.
double solver_clock(void);

/// If it finds values for the variables, it puts them in `variables`, by their numbers.
Answer solver_find(Term condition, Budget *budget, uint64_t *variables);

#endif
