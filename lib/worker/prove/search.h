// Finding an input on which a condition holds.
#ifndef MLIRSH_WORKER_PROVE_SEARCH_H
#define MLIRSH_WORKER_PROVE_SEARCH_H

#include "lib/protocol/record.h"
#include "lib/worker/prove/solver.h"

/// The value of each variable, by its number.
typedef LIST_OF(uint64_t) Input;

/// Tries a few plain inputs, and only then the solver.
Answer search_input(Term condition, Budget *budget, Input input);

/// Moves the numbers of an input towards zero, as far as the condition still holds.
void search_simpler_input(Term condition, Input input);

#endif
