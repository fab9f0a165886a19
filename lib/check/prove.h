// Proving that functions refine their references, or finding an input on which they do not.
#ifndef MLIRSH_CHECK_PROVE_H
#define MLIRSH_CHECK_PROVE_H

#include "lib/check/subject.h"

// These fail only on Ctrl-C. Whatever else is in the way leaves a subject to testing.

/// Makes the round's plan the reference of each subject that the solver can take.
bool subjects_encode(const Round *round, const GPtrArray *subjects, GError **error);

/// Gives a finding to each subject that the solver decides, and takes that of the others away. It
/// knows nothing of callers, so it refutes a private function that a step has specialised for them.
bool subjects_prove(const Round *round, const GPtrArray *subjects, GError **error);

#endif
